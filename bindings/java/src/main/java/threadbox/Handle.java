// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Owns a native policy, and frees it once it is closed and nothing else holds it. */
final class Handle {
    private static final String PROMISES = "promises =";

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

    /** The caller must hold the policy, here and in the methods that read its lines. */
    long address() {
        return Pointer.nativeValue(pointer);
    }

    /** Returns the lines of the policy file that would describe the policy. */
    List<String> lines() {
        Pointer text = Library.check(Library.policyText(pointer));
        try {
            return Library.fromC(text).lines().toList();
        } finally {
            Native.free(Pointer.nativeValue(text));
        }
    }

    List<String> promises() {
        return lines().stream().filter(line -> line.startsWith(PROMISES))
            .flatMap(line -> Stream.of(line.substring(PROMISES.length()).split("[ \"]")))
            .filter(word -> !word.isEmpty()).toList();
    }

    boolean hasTmp() {
        return lines().stream().anyMatch(line -> line.startsWith("tmp = "));
    }

    void close() {
        if (holders.decrementAndGet() == 0) {
            Library.policyFree(pointer);
        }
    }
}
