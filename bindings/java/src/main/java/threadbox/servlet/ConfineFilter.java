// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.FilterConfig;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import threadbox.Policy;
import threadbox.Rights;
import threadbox.Task;
import threadbox.Threadbox;

/**
 * Runs each request under {@link Threadbox#confine(Policy, Task)}, with its asynchronous parts.
 *
 * <pre>{@code new ConfineFilter(pages, Map.of("/upload", uploads)).addTo(servletContext);}</pre>
 */
// A transitive requirement would make every module that uses the binding need the servlet API.
@SuppressWarnings("exports")
public final class ConfineFilter implements Filter {
    private static final String EVERY_PATH = "/*";
    private static final String POLICY_PARAMETER = "policy";
    private static final AtomicInteger COUNT = new AtomicInteger();

    /** This names the filter, and the attribute in which a request keeps its exchange. */
    private final String name = ConfineFilter.class.getName() + "." + COUNT.incrementAndGet();
    private final Rights outside = Threadbox.trusted(Rights.class, new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            return task.call();
        }
    });
    private volatile Routes routes;
    private volatile boolean isMapped;

    /**
     * Makes a filter for {@code web.xml}. Its parameter "policy" names a policy file, and so does
     * each parameter whose name is a path prefix.
     */
    public ConfineFilter() {
        // The routes are read in init().
    }

    /**
     * Makes a filter with one policy for every request.
     *
     * @param policy the promises, options and rules
     */
    public ConfineFilter(Policy policy) {
        this(policy, Map.of());
    }

    /**
     * Makes a filter that chooses a policy by the request's path within the application. A prefix
     * matches whole segments, and the longest one wins.
     *
     * @param policy for a request that matches no prefix
     * @param routes a policy for each path prefix, such as "/upload"
     * @throws IllegalArgumentException if a prefix could match no path, or is given twice
     */
    public ConfineFilter(Policy policy, Map<String, Policy> routes) {
        this.routes = new Routes(policy, routes);
    }

    /**
     * Puts this filter before the application's declared filters, for every kind of dispatch.
     *
     * @param context an application that is starting
     */
    public void addTo(ServletContext context) {
        FilterRegistration.Dynamic registration = context.addFilter(name, this);
        if (registration == null) {
            throw new IllegalStateException("the application has this filter already: add it once");
        }
        registration.setAsyncSupported(true);
        registration.addMappingForUrlPatterns(EnumSet.allOf(DispatcherType.class), false,
            EVERY_PATH);
        isMapped = true;
    }

    @Override
    public void init(FilterConfig config) throws ServletException {
        if (routes == null) {
            routes = routesIn(config);
        }
        if (!isMapped) {
            completeMapping(config.getServletContext().getFilterRegistration(
                config.getFilterName()));
        }
    }

    private static Routes routesIn(FilterConfig config) throws ServletException {
        if (config.getInitParameter(POLICY_PARAMETER) == null) {
            throw new ServletException("the filter " + config.getFilterName() + " has no policy: "
                + "name a policy file in its parameter \"" + POLICY_PARAMETER + "\"");
        }
        Map<String, Policy> policies = new HashMap<>();
        for (String parameter : Collections.list(config.getInitParameterNames())) {
            policies.put(parameter, Policy.load(Path.of(config.getInitParameter(parameter))));
        }
        Policy policy = policies.remove(POLICY_PARAMETER);
        return new Routes(policy, policies);
    }

    /** By default a filter sees no asynchronous dispatch or error page, which would run free. */
    private static void completeMapping(FilterRegistration registration) throws ServletException {
        if (registration == null || !registration.getUrlPatternMappings().contains(EVERY_PATH)) {
            throw new ServletException("a request could be dispatched out of the filter's reach: "
                + "map it to " + EVERY_PATH + ", and choose policies with routes");
        }
        try {
            EnumSet<DispatcherType> request = EnumSet.of(DispatcherType.REQUEST);
            registration.addMappingForUrlPatterns(request, true, EVERY_PATH);
            registration.addMappingForUrlPatterns(EnumSet.complementOf(request), false, EVERY_PATH);
            if (registration instanceof FilterRegistration.Dynamic dynamic) {
                dynamic.setAsyncSupported(true);
            }
        } catch (IllegalStateException | UnsupportedOperationException tooLate) {
            throw new ServletException("this container will not let the filter map itself to every "
                + "kind of dispatch: register it with ConfineFilter.addTo", tooLate);
        }
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (!(request instanceof HttpServletRequest http)
                || !(response instanceof HttpServletResponse)) {
            throw new ServletException("a request without a path has no route: use HTTP");
        }
        try {
            serve(http, response, chain);
        } catch (IOException | ServletException | RuntimeException declared) {
            throw declared;
        } catch (Exception undeclared) {
            throw new ServletException(undeclared);
        }
    }

    private void serve(HttpServletRequest request, ServletResponse response, FilterChain chain)
            throws Exception {
        DispatcherType type = request.getDispatcherType();
        String path = RequestPaths.routed(request);
        // The application chooses its error pages, so one is like a request of its own.
        if (type == DispatcherType.ERROR
                || !(request.getAttribute(name) instanceof Exchange exchange)) {
            Policy policy = routes.policyFor(path);
            Exchange fresh = new Exchange(policy,
                RequestPaths.unresolved(request).map(routes::policyFor).orElse(policy), outside);
            request.setAttribute(name, fresh);
            fresh.confine(passOn(fresh, request, response, chain));
            return;
        }
        // A client may have chosen where a request is sent on to, so a route there only narrows.
        Policy route = routes.find(path);
        Task<Void, Exception> rest = passOn(exchange, request, response, chain);
        Rights sender = type == DispatcherType.ASYNC ? exchange.dispatcher() : exchange.capture();
        sender.call(() -> route == null ? rest.call() : Threadbox.confine(route, rest));
    }

    private static Task<Void, Exception> passOn(Exchange exchange, ServletRequest request,
            ServletResponse response, FilterChain chain) {
        return () -> {
            chain.doFilter(exchange.wrap(request), exchange.wrap(response));
            return null;
        };
    }
}
