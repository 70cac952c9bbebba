// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;

/** A task that another thread runs while its sender waits, with the sender's class loader. */
public final class Errand<T> {
    private static final ThreadLocal<Errand<?>> RUNNING = new ThreadLocal<>();

    private final Callable<T> task;
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private final boolean senderIsVirtual = VirtualThreads.isCurrent();
    /** The sender takes from here the errands that are sent back, and last of all this one. */
    private final BlockingQueue<Errand<?>> forSender = new LinkedBlockingQueue<>();
    private Thread runner;
    /** An interrupt is kept here while no thread has the task, before it runs and after. */
    private boolean interrupted;
    private T result;
    private Throwable failure;

    /** The calling thread is the sender. */
    public Errand(Callable<T> task) {
        this.task = task;
    }

    /**
     * Runs a task on the virtual thread that this thread stands in for, or else here. That thread
     * still holds its locks, and a task that needs them would wait for ever anywhere else.
     */
    public static <T> T callOnSender(Callable<T> task) {
        Errand<?> running = RUNNING.get();
        if (running == null || !running.senderIsVirtual) {
            try {
                return task.call();
            } catch (Exception thrown) {
                throw Unchecked.<RuntimeException>rethrow(thrown);
            }
        }
        Errand<T> errand = new Errand<>(task);
        running.forSender.add(errand);
        return errand.await();
    }

    /** Runs the task on the calling thread, and wakes the sender. */
    public void run() {
        ClassLoader ownLoader = Thread.currentThread().getContextClassLoader();
        Throwable thrown = null;
        try {
            begin();
            result = task.call();
        } catch (Throwable any) {
            thrown = any;
        }
        RUNNING.remove();
        Thread.currentThread().setContextClassLoader(ownLoader);
        finish(thrown);
    }

    /** Wakes the sender, which throws the failure unless that is null. */
    public synchronized void finish(Throwable thrown) {
        failure = thrown;
        runner = null;
        interrupted |= Thread.interrupted();
        forSender.add(this);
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

    private Errand<?> take() {
        while (true) {
            try {
                return forSender.take();
            } catch (InterruptedException interrupt) {
                passOnInterrupt();
            }
        }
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
