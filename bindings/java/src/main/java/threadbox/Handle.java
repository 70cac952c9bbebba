// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Pointer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;

/** Owns a native policy, and frees it once it is closed and nothing else holds it. */
final class Handle {
    private final Pointer pointer;
    private final AtomicInteger holders = new AtomicInteger(1);

    Handle(Pointer pointer) {
        this.pointer = pointer;
    }

    static ThreadboxException closedError() {
        return new ThreadboxException(ThreadboxException.EINVAL,
            "this policy is closed: keep it open while sandboxes are made from it");
    }

    /** Keeps the native policy until a matching {@link #close}. */
    Pointer hold() {
        if (holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
            throw closedError();
        }
        return pointer;
    }

    void use(ToIntFunction<Pointer> function) {
        hold();
        try {
            Library.check(function.applyAsInt(pointer));
        } finally {
            close();
        }
    }

    void close() {
        if (holders.decrementAndGet() == 0) {
            Library.policyFree(pointer);
        }
    }
}
