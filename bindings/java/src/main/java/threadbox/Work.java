// SPDX-License-Identifier: MIT
package threadbox;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import threadbox.internal.Caller;
import threadbox.internal.JdkField;
import threadbox.internal.LogHandlers;
import threadbox.internal.SharedThreads;

/** Chooses the runner and prepares the JDK for confined work, when a program first asks for any. */
final class Work {
    private static volatile Work instance;
    private static volatile SharedThreads protection;

    private final Runner runner = chooseRunner();
    private final Caller outside = Runner.callerWith(runner.outside());
    private final SharedThreads sharedThreads = protectSharedThreads();

    private Work() {
        if (ModuleLayer.boot().findModule("java.logging").isPresent()) {
            JdkField.attempt("the logging handlers", () -> LogHandlers.trust(outside,
                () -> ThreadLayers.current().isWorking(), () -> ThreadLayers.countOwn() > 0));
        }
    }

    /** Throws if this kernel has no runner. */
    static Work get() {
        if (instance != null) {
            return instance;
        }
        Startup.ensure();
        // The first caller may be in a scope already, and the threads started here must not be.
        return Deputies.callOutside(Work::prepare);
    }

    /** On compat every new thread inherits, so the building blocks endanger shared pools too. */
    static void beforeBuildingBlock() {
        if (protection == null && Library.isCompat()) {
            Deputies.callOutside(Work::protectSharedThreads);
        }
    }

    /** Like {@link #get}, and also keeps sandboxes off the executor's threads. */
    static Work sharing(Executor executor) {
        Work work = get();
        work.sharedThreads.protect(Objects.requireNonNull(executor, "executor"));
        return work;
    }

    Runner runner() {
        return runner;
    }

    Caller capture() {
        return Runner.callerWith(runner.capture());
    }

    Caller outside() {
        return outside;
    }

    private static synchronized Work prepare() {
        if (instance == null) {
            instance = new Work();
        }
        return instance;
    }

    private static synchronized SharedThreads protectSharedThreads() {
        if (protection == null) {
            SharedThreads threads = new SharedThreads(Runner.callerWith(Deputies.RIGHTS),
                () -> ThreadLayers.countOwn() > 0 && Sandbox.current().orElseThrow().inherit());
            threads.protectThoseOfTheJdk();
            if (Library.canStartThread() != 0) {
                SharedThreads.startTimer();
            }
            protection = threads;
        }
        return protection;
    }

    private static Runner chooseRunner() {
        if (Library.isOff()) {
            Violations.logger().log(System.Logger.Level.WARNING, "THREADBOX_MODE is off, so "
                + "confine and the filter confine nothing: unset it wherever the sandboxes matter");
            return new Off();
        }
        // The logger's classes and handlers are loaded here, outside any sandbox.
        Violations.logger();
        return Library.isCompat() ? Workers.get() : new Steps();
    }

    /** Runs work with no policy. The sandboxes of the building blocks still hold. */
    private static final class Off implements Runner, Rights {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            return task.call();
        }

        @Override
        public <T, E extends Exception> T under(List<Layer> layers, Task<T, E> task) throws E {
            return task.call();
        }

        @Override
        public <T, E extends Exception> T confine(Policy policy, Task<T, E> task) throws E {
            return task.call();
        }

        @Override
        public Rights capture() {
            return this;
        }

        @Override
        public Rights outside() {
            return this;
        }
    }
}
