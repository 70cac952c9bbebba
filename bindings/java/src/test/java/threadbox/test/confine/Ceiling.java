// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

/** Puts ceilings over a process that has an idle worker. */
final class Ceiling {
    private Ceiling() { }

    public static void main(String[] args) {
        Policy ab = Probe.policy("ab");
        Policy bc = Support.denying("threading").read(Probe.file('b'), Probe.file('c')).build();
        Policy noThreads = Support.denying("rpath").build();
        assertEquals("ab", Threadbox.confine(ab, Probe::readable));
        Threadbox.restrictProcess(bc);
        assertEquals("b", Threadbox.confine(ab, Probe::readable));
        Threadbox.restrictProcess(noThreads);
        Support.assertFails(Support.ENOTSUP, "promise threading",
            () -> Threadbox.confine(ab, Probe::readable));
        System.out.println("done");
    }
}
