// SPDX-License-Identifier: MIT

/**
 * Confines the requests of a web application: see {@link threadbox.servlet.ConfineFilter}. Only
 * this package needs Jakarta Servlet 6, which the container provides.
 */
package threadbox.servlet;
