// SPDX-License-Identifier: MIT
package threadbox;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;

/**
 * A thread promises what it will do, and the kernel holds it to that.
 *
 * <pre>{@code String text = Threadbox.call("rpath", () -> parse(path));}</pre>
 *
 * <p>If a sandbox cannot be applied as asked, these methods throw {@link ThreadboxException}, and
 * the guarded code does not run.
 */
public final class Threadbox {
    private Threadbox() { }

    /**
     * Confines the calling thread for good.
     *
     * @param promises words such as "net rpath", or "" for none
     */
    public static void permissions(String promises) {
        permissions(promises, null, false);
    }

    /**
     * Confines the calling thread for good.
     *
     * @param promises words such as "net rpath", or "" for none
     * @param name for the log, or null
     */
    public static void permissions(String promises, String name) {
        permissions(promises, name, false);
    }

    /**
     * Confines the calling thread for good.
     *
     * @param promises words such as "net rpath", or "" for none
     * @param name for the log, or null
     * @param complain stop nothing, and log each promise that the thread uses
     */
    public static void permissions(String promises, String name, boolean complain) {
        Policy.Builder builder = Policy.builder(promises).complain(complain);
        try (Policy policy = builder.name(name == null ? "" : name).build()) {
            permissions(policy);
        }
    }

    /**
     * Confines the calling thread for good. A later call can only narrow. Throws on a virtual
     * thread.
     *
     * @param policy the promises, options and rules
     */
    public static void permissions(Policy policy) {
        VirtualThreads.refuse("permissions");
        policy.enter(Library::policyApply);
    }

    /**
     * Runs a task in a fresh confined thread, and waits for it.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param promises words such as "net rpath", or "" for none
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    public static <T, E extends Exception> T call(String promises, Task<T, E> task) throws E {
        try (Policy policy = of(promises)) {
            return call(policy, task);
        }
    }

    /**
     * Runs a task in a fresh confined thread, and waits for it. An interrupt is passed on to the
     * task. A caller that may not start threads runs the task itself, in a scope.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param policy the promises, options and rules
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    public static <T, E extends Exception> T call(Policy policy, Task<T, E> task) throws E {
        return ConfinedCall.call(policy, task);
    }

    /**
     * Like {@link #call(String, Task)}, with no result.
     *
     * @param <E> what the task throws
     * @param promises words such as "net rpath", or "" for none
     * @param task the guarded code
     * @throws E the task's own exception
     */
    public static <E extends Exception> void run(String promises, Action<E> task) throws E {
        try (Policy policy = of(promises)) {
            run(policy, task);
        }
    }

    /**
     * Like {@link #call(Policy, Task)}, with no result.
     *
     * @param <E> what the task throws
     * @param policy the promises, options and rules
     * @param task the guarded code
     * @throws E the task's own exception
     */
    public static <E extends Exception> void run(Policy policy, Action<E> task) throws E {
        call(policy, () -> {
            task.run();
            return null;
        });
    }

    /**
     * Confines the calling thread until the scope is closed.
     *
     * @param promises words such as "net rpath", or "" for none
     * @return the open scope
     */
    public static Scope scope(String promises) {
        try (Policy policy = of(promises)) {
            return scope(policy);
        }
    }

    /**
     * Confines the calling thread until the scope is closed. Throws on a virtual thread.
     *
     * @param policy the promises, options and rules
     * @return the open scope
     */
    public static Scope scope(Policy policy) {
        VirtualThreads.refuse("scope");
        return new Scope(policy);
    }

    /**
     * Makes threads that are confined for good before they run anything.
     *
     * @param promises words such as "net rpath", or "" for none
     * @return the factory
     */
    public static ThreadFactory threadFactory(String promises) {
        return threadFactory(of(promises));
    }

    /**
     * Makes threads that are confined for good before they run anything. A thread that cannot be
     * confined ends with the exception. A caller that may not start threads gets an exception,
     * or null if it is one of the factory's own threads.
     *
     * @param policy the promises, options and rules
     * @return the factory
     */
    public static ThreadFactory threadFactory(Policy policy) {
        Objects.requireNonNull(policy, "policy");
        ThreadFactory plain = Executors.defaultThreadFactory();
        ThreadLocal<Boolean> isOwn = ThreadLocal.withInitial(() -> false);
        return task -> {
            if (Library.canStartThread() != 0) {
                return plain.newThread(() -> {
                    isOwn.set(true);
                    permissions(policy);
                    task.run();
                });
            }
            // A dying pool thread asks for its own successor, and has an exception to report.
            if (isOwn.get()) {
                return null;
            }
            throw new ThreadboxException(ThreadboxException.EPERM, "this thread lacks threading, "
                    + "so it cannot start the pool's threads: promise it, or prestart them");
        };
    }

    /**
     * Puts a ceiling over every thread, running or future, and all descendants, for good.
     *
     * @param promises words such as "net rpath", or "" for none
     */
    public static void restrictProcess(String promises) {
        try (Policy policy = of(promises)) {
            restrictProcess(policy);
        }
    }

    /**
     * Puts a ceiling over every thread, running or future, and all descendants, for good. It
     * binds the JVM's own threads too, which need {@code threading}.
     *
     * @param policy the promises, options and rules
     */
    public static void restrictProcess(Policy policy) {
        policy.enter(Library::restrictProcess);
    }

    /** Notes in the kernel's log that this process will sandbox threads. Never required. */
    public static void sandbox_ps() {
        Startup.ensure();
        Library.check(Library.sandboxPs());
    }

    /** {@return the calling thread's sandbox, if it has one} */
    public static Optional<Sandbox> current() {
        Startup.ensure();
        return Sandbox.current();
    }

    /** {@return the name of what enforces sandboxes on this kernel} */
    public static String backend() {
        Startup.ensure();
        return Library.fromC(Library.backend());
    }

    /** {@return the version of libthreadbox} */
    public static String version() {
        Startup.ensure();
        return Library.fromC(Library.version());
    }

    private static Policy of(String promises) {
        return Policy.builder(promises).build();
    }
}
