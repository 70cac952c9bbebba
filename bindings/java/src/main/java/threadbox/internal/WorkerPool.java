// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Keeps workers warm. A worker is a daemon that is confined for good, and runs one errand after
 * another. Workers with equal keys have the same sandbox.
 */
public final class WorkerPool {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final Object DISMISSAL = new Object();

    private final int limit;
    private final Caller starter;
    private final DaemonFlag daemonFlag = new DaemonFlag();
    /** The last of each queue was used most recently, so that a surplus stays idle and retires. */
    private final Map<Object, Deque<Worker>> idleByKey = new HashMap<>();
    private final Set<Worker> idleByAge = new LinkedHashSet<>();

    /** The limit is on idle workers. The starter must run its tasks in no sandbox. */
    public WorkerPool(int limit, Caller starter) {
        this.limit = limit;
        this.starter = starter;
    }

    /**
     * Gives the errand to a worker. If none is idle, a new one gets its sandbox from the supplier.
     * With a null key the worker is always new, and ends after this errand.
     */
    public void send(Errand<?> errand, Object key, Supplier<Confinement> confine) {
        for (Worker worker = takeIdle(key); worker != null; worker = takeIdle(key)) {
            if (worker.confinement.isCurrent()) {
                worker.mailbox.put(errand);
                return;
            }
            worker.mailbox.put(DISMISSAL);
        }
        try {
            starter.run(() -> new Worker(key, confine).start(errand));
        } catch (RuntimeException | OutOfMemoryError noThread) {
            errand.finish(noThread);
        }
    }

    /** Ends every idle worker, and waits until they have gone. */
    public void retireIdle() {
        List<Worker> workers;
        synchronized (this) {
            workers = new ArrayList<>(idleByAge);
            workers.forEach(this::dismissIfIdle);
        }
        boolean interrupted = false;
        for (Worker worker : workers) {
            while (worker.thread.isAlive()) {
                try {
                    worker.thread.join();
                } catch (InterruptedException later) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Worker takeIdle(Object key) {
        Deque<Worker> workers = idleByKey.get(key);
        Worker worker = workers == null ? null : workers.getLast();
        return worker != null && removeIdle(worker) ? worker : null;
    }

    private boolean removeIdle(Worker worker) {
        if (!idleByAge.remove(worker)) {
            return false;
        }
        Deque<Worker> workers = idleByKey.get(worker.key);
        workers.removeLastOccurrence(worker);
        if (workers.isEmpty()) {
            idleByKey.remove(worker.key);
        }
        return true;
    }

    private synchronized void addIdle(Worker worker) {
        idleByKey.computeIfAbsent(worker.key, key -> new ArrayDeque<>()).addLast(worker);
        idleByAge.add(worker);
        if (idleByAge.size() > limit) {
            dismissIfIdle(idleByAge.iterator().next());
        }
    }

    /** A worker that is no longer idle has been taken, and its message is on the way. */
    private synchronized void dismissIfIdle(Worker worker) {
        if (removeIdle(worker)) {
            worker.mailbox.put(DISMISSAL);
        }
    }

    /** The sandbox of one worker. */
    public interface Confinement {
        /** Whether the worker may take another errand. Any thread may ask while it has none. */
        boolean isCurrent();

        /** The worker calls this as it ends. */
        void free();
    }

    private final class Worker implements Runnable {
        private final Object key;
        private final Thread thread = new Thread(null, this, "threadbox-worker", 0, false);
        private final Mailbox<Object> mailbox = new Mailbox<>(thread);
        private Supplier<Confinement> confine;
        private Confinement confinement;

        Worker(Object key, Supplier<Confinement> confine) {
            this.key = key;
            this.confine = confine;
        }

        void start(Errand<?> first) {
            thread.setDaemon(true);
            thread.setContextClassLoader(null);
            mailbox.put(first);
            thread.start();
        }

        @Override
        public void run() {
            try {
                confinement = confine.get();
                confine = null;
            } catch (Throwable failure) {
                ((Errand<?>) nextMessage()).finish(failure);
                return;
            }
            boolean goesOn = true;
            while (goesOn) {
                goesOn = serve(nextMessage());
            }
            confinement.free();
        }

        private boolean serve(Object message) {
            if (!(message instanceof Errand<?> errand)) {
                return false;
            }
            // An interrupt that came too late for the last errand is not meant for this one.
            Thread.interrupted();
            daemonFlag.set(errand.sender().isDaemon());
            Throwable thrown = errand.perform();
            daemonFlag.set(true);
            // The worker is idle before the sender wakes, so that the sender's next call finds it.
            try {
                if (key == null || !confinement.isCurrent()) {
                    return false;
                }
                addIdle(this);
                return true;
            } finally {
                errand.finish(thrown);
            }
        }

        private Object nextMessage() {
            while (true) {
                try {
                    Object message = mailbox.take(IDLE_NANOS);
                    if (message != null) {
                        return message;
                    }
                    dismissIfIdle(this);
                } catch (InterruptedException ignored) {
                    // There is no task to interrupt.
                }
            }
        }
    }
}
