// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The {@link FollowingExecutor} for a ScheduledExecutorService. */
public final class FollowingScheduler extends FollowingService implements ScheduledExecutorService {
    private final ScheduledExecutorService scheduler;

    /** Wraps the scheduler. */
    public FollowingScheduler(Supplier<Caller> submitter, Caller outside,
            ScheduledExecutorService scheduler) {
        super(submitter, outside, scheduler);
        this.scheduler = scheduler;
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable job, long delay, TimeUnit unit) {
        Runnable bound = bind(job);
        return outside.call(() -> scheduler.schedule(bound, delay, unit));
    }

    @Override
    public <T> ScheduledFuture<T> schedule(Callable<T> job, long delay, TimeUnit unit) {
        Callable<T> bound = bind(job);
        return outside.call(() -> scheduler.schedule(bound, delay, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable job, long first, long period,
            TimeUnit unit) {
        Runnable bound = bind(job);
        return outside.call(() -> scheduler.scheduleAtFixedRate(bound, first, period, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable job, long first, long delay,
            TimeUnit unit) {
        Runnable bound = bind(job);
        return outside.call(() -> scheduler.scheduleWithFixedDelay(bound, first, delay, unit));
    }
}
