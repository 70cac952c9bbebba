// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.lang.reflect.Method;

/** Recognizes virtual threads, in code that is compiled for a Java without them. */
public final class VirtualThreads {
    private static final Method IS_VIRTUAL = find();
    /** The constructor copies thread-locals within this many calls. */
    private static final int DEPTH = 16;

    private VirtualThreads() { }

    static boolean exist() {
        return IS_VIRTUAL != null;
    }

    /** Whether the calling thread is inside the constructor of a virtual thread. */
    public static boolean isMakingOne() {
        return exist() && StackWalker.getInstance().walk(frames -> frames.limit(DEPTH)
            .anyMatch(frame -> frame.getClassName().equals("java.lang.VirtualThread")
                && frame.getMethodName().equals("<init>")));
    }

    /** Whether the calling thread is virtual. */
    public static boolean isCurrent() {
        return is(Thread.currentThread());
    }

    static boolean is(Thread thread) {
        try {
            return exist() && (Boolean) IS_VIRTUAL.invoke(thread);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("cannot tell whether this thread is virtual", error);
        }
    }

    private static Method find() {
        try {
            return Thread.class.getMethod("isVirtual");
        } catch (NoSuchMethodException absent) {
            return null;
        }
    }
}
