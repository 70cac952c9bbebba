// SPDX-License-Identifier: MIT

/**
 * Adapts the JDK's executors, threads, loggers and proxies. It uses nothing else of the binding,
 * and the module does not export it.
 */
package threadbox.internal;
