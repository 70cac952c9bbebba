// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import threadbox.Action;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.ThreadboxException;

public final class Support {
    public static final int EPERM = 1;
    public static final int EINVAL = 22;
    public static final int ENOTSUP = 95;
    public static final Path DATA = Path.of("/etc/passwd");

    private Support() { }

    public static Policy.Builder denying(String promises) {
        return Policy.builder(promises).onViolation(Policy.OnViolation.DENY);
    }

    public static void assertRefused(Action<IOException> action) {
        String message = assertThrows(IOException.class, action::run).toString();
        assertTrue(isRefusal(message), message);
    }

    /** Landlock refuses with EACCES, where the module and seccomp refuse with EPERM. */
    public static boolean isRefusal(String message) {
        return message.contains("Operation not permitted") || isCompat()
            && (message.contains("Permission denied") || message.contains("AccessDenied"));
    }

    public static boolean isCompat() {
        return Threadbox.backend().equals("compat");
    }

    public static void assertFails(int errno, String text, Action<Exception> action) {
        ThreadboxException error = assertThrows(ThreadboxException.class, action::run);
        assertEquals(errno, error.errno(), error.getMessage());
        assertTrue(error.getMessage().contains(text), error.getMessage());
    }

    public static void onThread(Action<Exception> action) throws Exception {
        FutureTask<Void> task = new FutureTask<>(() -> {
            action.run();
            return null;
        });
        new Thread(task).start();
        task.get();
    }
}
