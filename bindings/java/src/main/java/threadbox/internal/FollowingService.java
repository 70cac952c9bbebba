// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** The {@link FollowingExecutor} for an ExecutorService, whose own futures it returns. */
public class FollowingService extends FollowingExecutor implements ExecutorService {
    private final ExecutorService service;

    /** Wraps the service. */
    public FollowingService(Supplier<Caller> submitter, Caller outside, ExecutorService service) {
        super(submitter, outside, service);
        this.service = service;
    }

    @Override
    public <T> Future<T> submit(Callable<T> job) {
        Callable<T> bound = bind(job);
        return outside.call(() -> service.submit(bound));
    }

    @Override
    public <T> Future<T> submit(Runnable job, T result) {
        Runnable bound = bind(job);
        return outside.call(() -> service.submit(bound, result));
    }

    @Override
    public Future<?> submit(Runnable job) {
        Runnable bound = bind(job);
        return outside.call(() -> service.submit(bound));
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> jobs)
            throws InterruptedException {
        List<Callable<T>> bound = bindAll(jobs);
        return outside.call(() -> service.invokeAll(bound));
    }

    @Override
    public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> jobs, long timeout,
            TimeUnit unit) throws InterruptedException {
        List<Callable<T>> bound = bindAll(jobs);
        return outside.call(() -> service.invokeAll(bound, timeout, unit));
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> jobs)
            throws InterruptedException, ExecutionException {
        List<Callable<T>> bound = bindAll(jobs);
        return outside.call(() -> service.invokeAny(bound));
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> jobs, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        List<Callable<T>> bound = bindAll(jobs);
        return outside.call(() -> service.invokeAny(bound, timeout, unit));
    }

    @Override
    public void shutdown() {
        service.shutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return service.shutdownNow();
    }

    @Override
    public boolean isShutdown() {
        return service.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return service.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return service.awaitTermination(timeout, unit);
    }

    /** From JDK 19 this overrides a default, which would wait for ever on the common pool. */
    public void close() {
        try {
            ((AutoCloseable) service).close();
        } catch (Exception thrown) {
            throw Unchecked.<RuntimeException>rethrow(thrown);
        }
    }

    private <T> List<Callable<T>> bindAll(Collection<? extends Callable<T>> jobs) {
        List<Callable<T>> bound = new ArrayList<>();
        for (Callable<T> job : jobs) {
            bound.add(bind(job));
        }
        return bound;
    }
}
