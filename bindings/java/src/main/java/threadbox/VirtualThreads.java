// SPDX-License-Identifier: MIT
package threadbox;

import java.lang.reflect.Method;

/** Recognizes virtual threads, in code that is compiled for a Java without them. */
final class VirtualThreads {
    private static final Method IS_VIRTUAL = find();

    private VirtualThreads() { }

    static void refuse(String what) {
        if (isCurrent()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, what + " on a virtual thread "
                + "would confine the carrier that others share: use Threadbox.call, in a process "
                + "that may start threads");
        }
    }

    private static boolean isCurrent() {
        try {
            return IS_VIRTUAL != null && (Boolean) IS_VIRTUAL.invoke(Thread.currentThread());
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
