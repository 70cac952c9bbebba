// SPDX-License-Identifier: MIT

import java.util.List;
import threadbox.Threadbox;
import threadbox.ThreadboxException;

/** Prints the error of each call that needs the module. */
final class Confine {
    private Confine() {
    }

    public static void main(String[] arguments) {
        Runnable job = () -> System.out.println("the guarded code ran");
        for (Runnable call : List.<Runnable>of(
                () -> Threadbox.confine("", job::run),
                () -> Threadbox.following(Runnable::run),
                () -> Threadbox.proxy(Runnable.class, job, ""),
                () -> Threadbox.trusted(Runnable.class, job),
                Threadbox::rights)) {
            try {
                call.run();
            } catch (ThreadboxException error) {
                System.out.println(error.getMessage());
            }
        }
    }
}
