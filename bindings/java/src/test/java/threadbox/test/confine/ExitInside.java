// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import threadbox.Threadbox;

/** Exits from confined work, with a hook that was registered outside. */
final class ExitInside {
    private ExitInside() { }

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(
            new Thread(() -> System.out.println(Probe.readable())));
        Threadbox.confine(Probe.policy("a"), () -> System.exit(3));
    }
}
