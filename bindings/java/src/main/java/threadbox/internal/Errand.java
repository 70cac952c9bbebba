// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * A task that another thread runs while its sender waits, with the sender's class loader and
 * interrupt. The waiting sender can itself run errands that the task sends back.
 */
public final class Errand<T> {
    private static final ThreadLocal<Errand<?>> RUNNING = new ThreadLocal<>();
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Callable<T> task;
    private final Thread sender = Thread.currentThread();
    /** This says what confines the sender, in its maker's own terms, or is null if unknown. */
    private final Object sendersRights;
    /** The sender was running this errand when it made the present one. */
    private final Errand<?> outer = RUNNING.get();
    private final ClassLoader loader = sender.getContextClassLoader();
    /** The sender takes from here the errands that are sent back, and last of all this one. */
    private final Mailbox<Errand<?>> forSender = new Mailbox<>(sender);
    private volatile Thread runner;
    /** An interrupt is kept here while no thread has the task, before it runs and after. */
    private boolean interrupted = Thread.interrupted();
    private T result;
    private Throwable failure;

    /** The calling thread is the sender. It must go on to call {@link #await}. */
    public Errand(Callable<T> task, Object sendersRights) {
        this.task = task;
        this.sendersRights = sendersRights;
    }

    /**
     * Runs a task on the virtual thread that this thread stands in for, or else here. That thread
     * still holds its locks, and a task that needs them would wait for ever anywhere else.
     */
    public static <T> T callOnSender(Callable<T> task) {
        Errand<?> running = RUNNING.get();
        if (running == null || !VirtualThreads.is(running.sender)) {
            try {
                return task.call();
            } catch (Exception thrown) {
                throw Unchecked.<RuntimeException>rethrow(thrown);
            }
        }
        return running.sendBack(task, null);
    }

    /** Whether the calling thread is running an errand, so that another thread waits for it. */
    public static boolean isRunning() {
        return RUNNING.get() != null;
    }

    /** Returns the nearest errand that waits for this thread and whose sender has these rights. */
    public static Errand<?> sentWith(Object rights) {
        // A thread listens only to the last errand that it sent.
        List<Thread> passed = new ArrayList<>(List.of(Thread.currentThread()));
        for (Errand<?> errand = RUNNING.get(); errand != null; errand = errand.outer) {
            if (rights.equals(errand.sendersRights) && !passed.contains(errand.sender)) {
                return errand;
            }
            passed.add(errand.sender);
        }
        return null;
    }

    /** Runs a task on this errand's sender, and waits for it. */
    public <R> R sendBack(Callable<R> other, Object ownRights) {
        Errand<R> errand = new Errand<>(other, ownRights);
        forSender.put(errand);
        return errand.await();
    }

    /** Runs the task on the calling thread, and wakes the sender. */
    public void run() {
        finish(perform());
    }

    /** Runs the task on the calling thread, and returns what it threw for {@link #finish}. */
    Throwable perform() {
        ClassLoader ownLoader = Thread.currentThread().getContextClassLoader();
        Errand<?> before = RUNNING.get();
        Throwable thrown = null;
        try {
            begin();
            result = task.call();
        } catch (Throwable any) {
            thrown = any;
        }
        RUNNING.set(before);
        Thread.currentThread().setContextClassLoader(ownLoader);
        return thrown;
    }

    /** Wakes the sender, which throws the failure unless that is null. */
    public void finish(Throwable thrown) {
        synchronized (this) {
            failure = thrown;
            runner = null;
            interrupted |= Thread.interrupted();
        }
        forSender.put(this);
    }

    /** Returns or throws as the task did. An interrupt is passed on to the task. */
    public T await() {
        for (Errand<?> next = take(); next != this; next = take()) {
            next.run();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw Unchecked.<RuntimeException>rethrow(failure);
        }
        return result;
    }

    Thread sender() {
        return sender;
    }

    private Errand<?> take() {
        // Only compat names its senders' rights. With the module, looking could be a violation.
        long patience = sendersRights == null ? Long.MAX_VALUE : PATIENCE_NANOS;
        while (true) {
            try {
                Errand<?> next = forSender.take(patience);
                if (next != null) {
                    return next;
                }
                patience = LockWatch.report(runner, senders()) ? Long.MAX_VALUE : patience * 2;
            } catch (InterruptedException interrupt) {
                passOnInterrupt();
            }
        }
    }

    private List<Thread> senders() {
        List<Thread> senders = new ArrayList<>();
        for (Errand<?> errand = this; errand != null; errand = errand.outer) {
            senders.add(errand.sender);
        }
        return senders;
    }

    private synchronized void begin() {
        RUNNING.set(this);
        runner = Thread.currentThread();
        runner.setContextClassLoader(loader);
        if (interrupted) {
            interrupted = false;
            runner.interrupt();
        }
    }

    private synchronized void passOnInterrupt() {
        if (runner == null) {
            interrupted = true;
        } else {
            runner.interrupt();
        }
    }
}
