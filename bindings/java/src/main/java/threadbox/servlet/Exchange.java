// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import threadbox.Action;
import threadbox.Policy;
import threadbox.Rights;
import threadbox.Task;
import threadbox.Threadbox;
import threadbox.internal.Errand;

/** One request and its response, through all of their dispatches and callbacks. */
final class Exchange {
    private final Policy policy;
    /** This is for another way of reading the path, and is nearly always the same policy. */
    private final Policy other;
    private final Rights outside;
    private volatile ConfinedAsyncContext context;
    private volatile Rights dispatcher;

    Exchange(Policy policy, Policy other, Rights outside) {
        this.policy = policy;
        this.other = other;
        this.outside = outside;
    }

    <T, E extends Exception> T confine(Task<T, E> task) throws E {
        return other == policy ? Threadbox.confine(policy, task)
            : Threadbox.confine(policy, () -> Threadbox.confine(other, task));
    }

    /** Returns the caller's rights within the request's policy, which the caller may not be in. */
    Rights capture() {
        Rights caller = Threadbox.rights();
        return new Rights() {
            @Override
            public <T, E extends Exception> T call(Task<T, E> task) throws E {
                return caller.call(() -> confine(task));
            }
        };
    }

    /** Notes that the next asynchronous dispatch continues the caller's work. */
    void dispatchFromHere() {
        dispatcher = capture();
    }

    Rights dispatcher() {
        return dispatcher == null ? capture() : dispatcher;
    }

    /**
     * Calls the container. Once a request is asynchronous, any call may make the container start a
     * worker or process an event on the calling thread, and neither is part of this request.
     */
    <T, E extends Exception> T ask(Task<T, E> call) throws E {
        return context == null ? call.call() : outside.call(() -> Errand.callOnSender(call::call));
    }

    /** Like {@link #ask}, with no result. */
    <E extends Exception> void tell(Action<E> call) throws E {
        ask(() -> {
            call.run();
            return null;
        });
    }

    /** Returns the same wrapper each time, because applications keep contexts in sets. */
    synchronized AsyncContext wrap(AsyncContext plain) {
        if (plain != null && plain != context && (context == null || !context.wraps(plain))) {
            context = new ConfinedAsyncContext(this, plain);
        }
        return plain == null ? null : context;
    }

    ServletRequest wrap(ServletRequest request) {
        ServletRequest inner = request;
        for (; inner instanceof ServletRequestWrapper wrapper; inner = wrapper.getRequest()) {
            if (inner instanceof ConfinedRequest own && own.exchange() == this) {
                return request;
            }
        }
        return request instanceof HttpServletRequest http ? new ConfinedRequest(this, http)
            : request;
    }

    ServletResponse wrap(ServletResponse response) {
        ServletResponse inner = response;
        for (; inner instanceof ServletResponseWrapper wrapper; inner = wrapper.getResponse()) {
            if (inner instanceof ConfinedResponse own && own.exchange() == this) {
                return response;
            }
        }
        return response instanceof HttpServletResponse http ? new ConfinedResponse(this, http)
            : response;
    }
}
