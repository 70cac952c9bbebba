// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import threadbox.Threadbox;

/** A nested task needs a lock that main holds. On compat it never gets it. */
final class HeldLock {
    private HeldLock() { }

    public static synchronized void main(String[] args) {
        Threadbox.confine("rpath", () -> Threadbox.confine("", HeldLock::print));
    }

    private static synchronized void print() {
        System.out.println("got the lock");
    }
}
