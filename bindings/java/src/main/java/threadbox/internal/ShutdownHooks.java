// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Lets a thread without {@code threading} end the JVM, which starts the shutdown hooks and deletes
 * the files of {@code deleteOnExit} from the exiting thread. The JDK has no interface for this, so
 * its two lists are replaced by ones that note the sandbox in which each entry was added.
 */
public final class ShutdownHooks<S> {
    private final JdkField hooksField =
        new JdkField("java.lang.ApplicationShutdownHooks", "hooks", IdentityHashMap.class);
    private final JdkField filesField =
        new JdkField("java.io.DeleteOnExitHook", "files", LinkedHashSet.class);
    private final Map<Thread, S> hookOrigins = new IdentityHashMap<>();
    private final Map<String, S> fileOrigins = new HashMap<>();
    private final Set<String> files = new Files();
    private final Sandboxes<S> work;

    private ShutdownHooks(Supplier<Sandboxes<S>> sandboxes) throws ReflectiveOperationException {
        work = sandboxes.get();
    }

    /** Replaces the lists. The supplier is asked only if this JDK has them. */
    public static <S> void install(Supplier<Sandboxes<S>> sandboxes) {
        try {
            new ShutdownHooks<>(sandboxes).replaceLists();
        } catch (ReflectiveOperationException | LinkageError | IllegalStateException ignored) {
            // This JDK keeps its lists another way, or is shutting down. Exiting needs threading.
        }
    }

    /** A list of another class belongs to another copy of this binding, which does the job. */
    private void replaceLists() {
        synchronized (hooksField.lock()) {
            if (hooksField.get() instanceof Map<?, ?> old
                    && old.getClass() == IdentityHashMap.class) {
                Hooks hooks = new Hooks();
                old.keySet().forEach(hook -> hooks.put((Thread) hook, (Thread) hook));
                hooksField.set(hooks);
            }
        }
        synchronized (filesField.lock()) {
            if (filesField.get() instanceof Set<?> old && old.getClass() == LinkedHashSet.class) {
                old.forEach(name -> files.add((String) name));
                filesField.set(files);
            }
        }
    }

    private void runHooks(List<Thread> hooks) {
        // Hooks may wait for each other, so those that can have their own threads start first.
        for (Thread hook : hooks) {
            if (hookOrigins.get(hook) == null) {
                work.run(null, "a hook", () -> start(hook));
            }
        }
        for (Thread hook : hooks) {
            if (hookOrigins.get(hook) != null) {
                work.run(hookOrigins.get(hook), "the shutdown hook \"" + hook.getName() + "\"",
                    () -> runHere(hook));
            }
        }
        hooks.forEach(ShutdownHooks::await);
    }

    private void deleteFiles() {
        List<String> names;
        Map<String, S> origins;
        synchronized (filesField.lock()) {
            names = new ArrayList<>(files);
            origins = new HashMap<>(fileOrigins);
            files.clear();
        }
        Collections.reverse(names);
        for (String name : names) {
            work.run(origins.get(name), "deleting " + name, () -> new File(name).delete());
        }
    }

    private void start(Thread hook) {
        if (!work.canStartThread()) {
            runHere(hook);
        } else if (hook.getState() == Thread.State.NEW) {
            hook.start();
        }
    }

    private static void runHere(Thread hook) {
        try {
            if (hook.getState() == Thread.State.NEW) {
                hook.run();
            }
        } catch (Throwable thrown) {
            hook.getUncaughtExceptionHandler().uncaughtException(hook, thrown);
        }
    }

    private static void await(Thread hook) {
        while (hook.isAlive()) {
            try {
                hook.join();
            } catch (InterruptedException ignored) {
                // The JDK waits for its hooks through interrupts too.
            }
        }
    }

    /** What the lists need to know of sandboxes, each of which an S describes. */
    public interface Sandboxes<S> {
        /** Returns the calling thread's sandbox, or null if it has none of its own. */
        S origin();

        /** Does the work with the rights of {@code origin}, and waits for it. */
        void run(S origin, String what, Runnable work);

        /** Whether the calling thread may start another. */
        boolean canStartThread();

        /** Whether the calling thread is doing confined work. */
        boolean isInConfine();
    }

    @SuppressWarnings("serial")
    private final class Hooks extends IdentityHashMap<Thread, Thread> {
        @Override
        public Thread put(Thread hook, Thread value) {
            hookOrigins.put(hook, work.origin());
            return super.put(hook, value);
        }

        @Override
        public Thread remove(Object hook) {
            hookOrigins.remove(hook);
            return super.remove(hook);
        }

        /** The JDK asks for this once, on the exiting thread, and calls start() on each member. */
        @Override
        public Set<Thread> keySet() {
            // Hooks that confined work started would inherit its sandbox.
            if (work.canStartThread() && !work.isInConfine()) {
                return super.keySet();
            }
            List<Thread> hooks = new ArrayList<>(super.keySet());
            return Set.of(new Thread("threadbox-hooks") {
                @Override
                public void start() {
                    runHooks(hooks);
                    deleteFiles();
                }
            });
        }
    }

    @SuppressWarnings("serial")
    private final class Files extends LinkedHashSet<String> {
        @Override
        public boolean add(String name) {
            boolean isNew = super.add(name);
            if (isNew) {
                fileOrigins.put(name, work.origin());
            }
            return isNew;
        }
    }
}
