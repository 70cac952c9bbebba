// SPDX-License-Identifier: MIT
package threadbox;

/**
 * Guarded code with no result.
 *
 * @param <E> the checked exception that it throws, if any
 */
@FunctionalInterface
public interface Action<E extends Exception> {
    /**
     * Does the work.
     *
     * @throws E if it fails
     */
    void run() throws E;
}
