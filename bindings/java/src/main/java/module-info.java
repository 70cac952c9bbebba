// SPDX-License-Identifier: MIT

/** Sandboxes for single threads. Start at {@link threadbox.Threadbox}. */
module threadbox {
    requires com.sun.jna;
    requires static java.desktop;
    requires static java.logging;

    exports threadbox;
}
