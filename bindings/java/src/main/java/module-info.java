// SPDX-License-Identifier: MIT

/** Sandboxes for single threads. Start at {@link threadbox.Threadbox}. */
module threadbox {
    requires com.sun.jna;
    requires static jakarta.servlet;
    requires static java.desktop;
    requires static java.logging;
    requires static java.management;

    exports threadbox;
    exports threadbox.servlet;
}
