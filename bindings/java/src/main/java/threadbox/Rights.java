// SPDX-License-Identifier: MIT
package threadbox;

/** What some code may do, as a value for other threads. See {@link Threadbox#rights}. */
public interface Rights {
    /**
     * Runs a task with these rights, in place of any that {@code confine} gave the calling thread.
     * A sandbox that the thread cannot leave binds the task as well.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    <T, E extends Exception> T call(Task<T, E> task) throws E;

    /**
     * Like {@link #call}, with no result.
     *
     * @param <E> what the task throws
     * @param task the guarded code
     * @throws E the task's own exception
     */
    default <E extends Exception> void run(Action<E> task) throws E {
        call(() -> {
            task.run();
            return null;
        });
    }
}
