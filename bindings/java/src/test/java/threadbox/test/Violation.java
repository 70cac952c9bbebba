// SPDX-License-Identifier: MIT
package threadbox.test;

import java.nio.file.Files;
import threadbox.Threadbox;

/** Reads a file without having promised to. */
final class Violation {
    private Violation() { }

    public static void main(String[] args) throws Exception {
        Threadbox.permissions("");
        System.out.println("confined");
        System.out.println(Files.readString(Support.DATA));
    }
}
