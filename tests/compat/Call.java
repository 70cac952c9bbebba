// SPDX-License-Identifier: MIT

import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import threadbox.Threadbox;

/** Reads a file with rpath, without it, and unconfined. */
final class Call {
    private Call() {
    }

    public static void main(String[] arguments) throws Exception {
        Path file = Path.of(arguments[0]);
        System.out.println(Threadbox.call("rpath", () -> Files.readString(file)));
        try {
            System.out.println(Threadbox.call("", () -> Files.readString(file)));
        } catch (AccessDeniedException refusal) {
            System.out.println("denied");
        }
        System.out.println(Files.readString(file));
    }
}
