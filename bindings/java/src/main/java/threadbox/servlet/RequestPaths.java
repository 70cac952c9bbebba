// SPDX-License-Identifier: MIT
package threadbox.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URLDecoder;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads a request's path within its application, in the ways by which it may be routed. */
final class RequestPaths {
    private static final Pattern PARENT_SEGMENT = Pattern.compile("/(\\.|%2[eE]){2}([/;]|$)");

    private RequestPaths() { }

    /** The container has decoded and normalized this path, and chose the servlet by it. */
    static String routed(HttpServletRequest request) {
        Object start = request.getServletPath();
        Object rest = request.getPathInfo();
        Object included = request.getAttribute(RequestDispatcher.INCLUDE_SERVLET_PATH);
        if (request.getDispatcherType() == DispatcherType.INCLUDE && included != null) {
            start = included;
            rest = request.getAttribute(RequestDispatcher.INCLUDE_PATH_INFO);
        }
        return start + Objects.toString(rest, "");
    }

    /**
     * Returns the path with its ".." segments left in, if it has any. A framework that reads the
     * request's URI for itself may choose its handler by that.
     */
    static Optional<String> unresolved(HttpServletRequest request) {
        String uri = request.getRequestURI();
        if (!PARENT_SEGMENT.matcher(uri).find()) {
            return Optional.empty();
        }
        String context = request.getContextPath();
        String path = uri.substring(uri.startsWith(context) ? context.length() : 0)
            .replaceAll(";[^/]*", "").replaceAll("/+", "/");
        return Optional.of(URLDecoder.decode(path.replace("+", "%2B"), UTF_8));
    }
}
