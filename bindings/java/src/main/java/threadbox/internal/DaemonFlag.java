// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.VarHandle;

/**
 * Changes what a running daemon answers to isDaemon(), which the threads that it makes copy. The
 * JVM counted it as a daemon when it started, and reads the flag again only as it ends.
 */
final class DaemonFlag {
    /** From JDK 19 a thread keeps the flag in another object, and before that this is null. */
    private VarHandle holder;
    private VarHandle flag;

    DaemonFlag() {
        JdkField.attempt("threads that confined work starts, by making them daemons", this::find);
    }

    /** The calling thread must set the flag to true again before it ends. */
    void set(boolean isDaemon) {
        if (flag != null) {
            Object thread = Thread.currentThread();
            flag.set(holder == null ? thread : (Object) holder.get(thread), isDaemon);
        }
    }

    private void find() throws ReflectiveOperationException {
        Lookup jdk = (Lookup) new JdkField(Lookup.class.getName(), "IMPL_LOOKUP", Lookup.class)
            .get();
        try {
            flag = jdk.findVarHandle(Thread.class, "daemon", boolean.class);
        } catch (NoSuchFieldException moved) {
            Class<?> fields = Class.forName("java.lang.Thread$FieldHolder");
            holder = jdk.findVarHandle(Thread.class, "holder", fields);
            flag = jdk.findVarHandle(fields, "daemon", boolean.class);
        }
    }
}
