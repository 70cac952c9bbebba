// SPDX-License-Identifier: MIT
package threadbox;

import java.util.concurrent.Callable;
import threadbox.internal.Caller;
import threadbox.internal.Unchecked;

/** How a backend runs a piece of work under a policy. The rest of confine is built on this. */
interface Runner {
    /** Runs a task under the policy, exactly as it is, and whatever confines the caller. */
    <T, E extends Exception> T confine(Policy policy, Task<T, E> task) throws E;

    /** Returns whatever confines the caller. */
    Rights capture();

    /** Returns the rights of code that is in no sandbox, which any thread can use. */
    Rights outside();

    /** Returns the rights in the form that the JDK's adapters take. */
    static Caller callerWith(Rights rights) {
        return new Caller() {
            @Override
            public <T> T call(Callable<T> task) {
                try {
                    return rights.call(task::call);
                } catch (Exception thrown) {
                    throw Unchecked.<RuntimeException>rethrow(thrown);
                }
            }
        };
    }
}
