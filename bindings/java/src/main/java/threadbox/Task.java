// SPDX-License-Identifier: MIT
package threadbox;

/**
 * Guarded code with a result.
 *
 * @param <T> its result
 * @param <E> the checked exception that it throws, if any
 */
@FunctionalInterface
public interface Task<T, E extends Exception> {
    /**
     * Does the work.
     *
     * @return the result
     * @throws E if it fails
     */
    T call() throws E;
}
