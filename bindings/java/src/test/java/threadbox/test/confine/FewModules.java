// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import threadbox.Threadbox;

/** Uses the binding as a named module, which cannot see the servlet API on the class path. */
final class FewModules {
    private FewModules() { }

    public static void main(String[] args) {
        Runnable print = Threadbox.proxy(Runnable.class,
            () -> System.out.print(Threadbox.current().orElseThrow().mode()), "");
        print.run();
        System.out.println(", servlets "
            + Threadbox.class.getModule().getLayer().findModule("jakarta.servlet").isPresent());
    }
}
