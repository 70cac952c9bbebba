// SPDX-License-Identifier: MIT
package threadbox.internal;

/** Passes exceptions on as they are, where a task throws more kinds than its type can name. */
public final class Unchecked {
    private Unchecked() { }

    /** Throws its argument, which the compiler takes for an X. */
    @SuppressWarnings("unchecked")
    public static <X extends Throwable> X rethrow(Throwable thrown) throws X {
        throw (X) thrown;
    }
}
