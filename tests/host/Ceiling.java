// SPDX-License-Identifier: MIT

import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import threadbox.Threadbox;

/** Has one thread read a file, before and after another restricts the process. */
final class Ceiling {
    private Ceiling() {
    }

    public static void main(String[] arguments) throws Exception {
        ExecutorService other = Executors.newSingleThreadExecutor();
        Callable<String> read = () -> {
            try {
                return Files.readString(Path.of(arguments[0]));
            } catch (AccessDeniedException refusal) {
                return "denied";
            }
        };
        try {
            System.out.println(other.submit(read).get());
            Threadbox.restrictProcess("threading");
            System.out.println(other.submit(read).get());
        } finally {
            other.shutdown();
        }
    }
}
