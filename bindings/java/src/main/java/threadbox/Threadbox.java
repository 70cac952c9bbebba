// SPDX-License-Identifier: MIT
package threadbox;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import threadbox.internal.FollowingExecutor;
import threadbox.internal.FollowingScheduler;
import threadbox.internal.FollowingService;
import threadbox.internal.PluginFiles;
import threadbox.internal.Proxies;
import threadbox.internal.VirtualThreads;

/**
 * A thread promises what it will do, and the kernel holds it to that.
 *
 * <pre>{@code String text = Threadbox.confine("rpath", () -> parse(path));}</pre>
 *
 * <p>If a sandbox cannot be applied as asked, these methods throw {@link ThreadboxException}, and
 * the guarded code does not run.
 */
public final class Threadbox {
    private static final Map<String, Policy> FOR_PROMISES = new ConcurrentHashMap<>();

    private Threadbox() { }

    /**
     * Runs a piece of work under a policy. With the module it runs on the calling thread. On the
     * compat backend it runs on another, without the caller's thread-locals and locks.
     *
     * <p>The sandbox follows the work into the threads that it starts and the jobs that it gives to
     * a {@link #following(Executor)} executor. Unless the policy says otherwise, a violation is
     * refused rather than killed, and with the module connections are judged by their peers. Inside
     * another sandbox, the two intersect. Each distinct violation is logged once, and is added as
     * a suppressed {@link Violation} to an exception that follows it.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param policy the promises, options and rules
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    public static <T, E extends Exception> T confine(Policy policy, Task<T, E> task) throws E {
        return Work.get().runner().confine(policy.forWork(), task);
    }

    /**
     * Like {@link #confine(Policy, Task)}, with no result.
     *
     * @param <E> what the task throws
     * @param policy the promises, options and rules
     * @param task the guarded code
     * @throws E the task's own exception
     */
    public static <E extends Exception> void confine(Policy policy, Action<E> task) throws E {
        confine(policy, withoutResult(task));
    }

    /**
     * Like {@link #confine(Policy, Task)}, with promises alone.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param promises words such as "net rpath", or "" for none
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    public static <T, E extends Exception> T confine(String promises, Task<T, E> task) throws E {
        return confine(lasting(promises), task);
    }

    /**
     * Like {@link #confine(Policy, Task)}, with promises alone and no result.
     *
     * @param <E> what the task throws
     * @param promises words such as "net rpath", or "" for none
     * @param task the guarded code
     * @throws E the task's own exception
     */
    public static <E extends Exception> void confine(String promises, Action<E> task) throws E {
        confine(lasting(promises), task);
    }

    /**
     * Wraps a shared executor. Each job is confined by whatever confined its submitter, and the
     * executor's threads never are, even if that job caused one to start.
     *
     * @param executor the executor, which confined code should no longer use directly
     * @return the wrapper
     */
    public static Executor following(Executor executor) {
        Work work = Work.sharing(executor);
        return new FollowingExecutor(work::capture, work.outside(), executor);
    }

    /**
     * Like {@link #following(Executor)}.
     *
     * @param executor the executor, which confined code should no longer use directly
     * @return the wrapper
     */
    public static ExecutorService following(ExecutorService executor) {
        Work work = Work.sharing(executor);
        return new FollowingService(work::capture, work.outside(), executor);
    }

    /**
     * Like {@link #following(Executor)}. Every run of a repeating job is confined.
     *
     * @param executor the executor, which confined code should no longer use directly
     * @return the wrapper
     */
    public static ScheduledExecutorService following(ScheduledExecutorService executor) {
        Work work = Work.sharing(executor);
        return new FollowingScheduler(work::capture, work.outside(), executor);
    }

    /**
     * Confines every call of an object, such as a plugin, as {@link #confine(Policy, Task)} would.
     * The object may go on loading classes and resources from its own class loader. Iterators,
     * streams and objects of its own that it returns as an interface are confined too.
     *
     * @param <T> the interface
     * @param type the interface
     * @param object the guarded code
     * @param policy the promises, options and rules
     * @return an object that implements only that interface
     */
    public static <T> T proxy(Class<T> type, T object, Policy policy) {
        Runner runner = Work.get().runner();
        Proxies.check(type, object);
        List<Path> places = PluginFiles.toRead(type, object, policy.lines());
        Policy own = places.isEmpty() ? policy.forWork() : policy.forWorkReading(places);
        return Proxies.followingResults(type, object, Runner.callerWith(new Rights() {
            @Override
            public <R, E extends Exception> R call(Task<R, E> task) throws E {
                policy.requireOpen();
                return runner.confine(own, task);
            }
        }));
    }

    /**
     * Like {@link #proxy(Class, Object, Policy)}, with promises alone.
     *
     * @param <T> the interface
     * @param type the interface
     * @param object the guarded code
     * @param promises words such as "net rpath", or "" for none
     * @return an object that implements only that interface
     */
    public static <T> T proxy(Class<T> type, T object, String promises) {
        return proxy(type, object, lasting(promises));
    }

    /**
     * Lets confined code call an object that needs more rights, such as an audit log. Its methods
     * run outside the caller's sandbox, so they must not trust their arguments.
     *
     * @param <T> the interface
     * @param type the interface
     * @param object the trusted code
     * @return an object that implements only that interface
     * @throws ThreadboxException if the calling thread is in a sandbox
     */
    public static <T> T trusted(Class<T> type, T object) {
        Work work = Work.get();
        Proxies.check(type, object);
        if (ThreadLayers.countOwn() > 0) {
            throw new ThreadboxException(ThreadboxException.EPERM, "trusted was called inside a "
                + "sandbox, which could then free itself: make the trusted object at start-up");
        }
        return Proxies.of(type, object, work.outside());
    }

    /**
     * Captures whatever confines the calling thread, for a callback that another thread will run.
     *
     * @return the calling thread's rights
     */
    public static Rights rights() {
        return Work.get().runner().capture();
    }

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
            permissions(policy, Layer.fixed(builder::build));
        }
    }

    /**
     * Confines the calling thread for good. A later call can only narrow. Throws on a virtual
     * thread.
     *
     * @param policy the promises, options and rules
     */
    public static void permissions(Policy policy) {
        permissions(policy, Layer.fixed(policy));
    }

    static void permissions(Policy policy, Layer layer) {
        refuseVirtualThread("permissions");
        Work.beforeBuildingBlock();
        ThreadLayers thread = ThreadLayers.current();
        int countBefore = ThreadLayers.countOwn();
        policy.enter(Library::policyApply);
        thread.addDeclared(layer, countBefore);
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
            return ConfinedCall.call(policy, Layer.fixed(() -> of(promises)), task);
        }
    }

    /**
     * Runs a task in a fresh confined thread, and waits for it. An interrupt is passed on to the
     * task. A caller that may not start threads runs the task itself, in a scope. On the compat
     * backend a thread is started for it, which has both sandboxes.
     *
     * @param <T> the task's result
     * @param <E> what the task throws
     * @param policy the promises, options and rules
     * @param task the guarded code
     * @return the task's result
     * @throws E the task's own exception
     */
    public static <T, E extends Exception> T call(Policy policy, Task<T, E> task) throws E {
        return ConfinedCall.call(policy, Layer.fixed(policy), task);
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
        call(promises, withoutResult(task));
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
        call(policy, withoutResult(task));
    }

    /**
     * Confines the calling thread until the scope is closed.
     *
     * @param promises words such as "net rpath", or "" for none
     * @return the open scope
     */
    public static Scope scope(String promises) {
        try (Policy policy = of(promises)) {
            return scope(policy, Layer.fixed(() -> of(promises)));
        }
    }

    /**
     * Confines the calling thread until the scope is closed. Throws on a virtual thread.
     *
     * @param policy the promises, options and rules
     * @return the open scope
     */
    public static Scope scope(Policy policy) {
        return scope(policy, Layer.fixed(policy));
    }

    static Scope scope(Policy policy, Layer layer) {
        refuseVirtualThread("scope");
        if (Library.isCompat()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, "the compat backend cannot "
                + "enforce scopes: use confine, or boot a kernel with Threadbox");
        }
        return new Scope(policy, layer);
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
        Workers.retireIdle();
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

    /** {@return the latest violation of the calling code, or of a confined call that it made} */
    public static Optional<Violation> lastViolation() {
        Startup.ensure();
        return Violations.latest();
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

    private static void refuseVirtualThread(String what) {
        if (VirtualThreads.isCurrent()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, what + " on a virtual thread "
                + "would confine the carrier that others share: use Threadbox.call, in a process "
                + "that may start threads");
        }
    }

    private static Policy of(String promises) {
        return Policy.builder(promises).build();
    }

    /** Work outlives the call that began it, so a promise string's policy is never closed. */
    private static Policy lasting(String promises) {
        return promises == null ? of(null) : FOR_PROMISES.computeIfAbsent(promises, Threadbox::of);
    }

    private static <E extends Exception> Task<Void, E> withoutResult(Action<E> action) {
        return () -> {
            action.run();
            return null;
        };
    }
}
