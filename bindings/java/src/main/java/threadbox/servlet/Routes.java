// SPDX-License-Identifier: MIT
package threadbox.servlet;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import threadbox.Policy;
import threadbox.Threadbox;

/** Finds the policy for a path, by its longest prefix of whole segments. */
final class Routes {
    /** These belong to patterns and raw URLs. A prefix with one would silently match nothing. */
    private static final Pattern NOT_LITERAL = Pattern.compile("[*{}?#;%\\\\\\p{Cntrl}]|\\s$");
    private static final Pattern NOT_NORMAL = Pattern.compile("//|/\\.\\.?(/|$)");

    private final Policy fallback;
    private final Map<String, Policy> byPrefix = new HashMap<>();
    private int longest;

    Routes(Policy fallback, Map<String, Policy> routes) {
        this.fallback = tried(Objects.requireNonNull(fallback, "policy"));
        routes.forEach(this::add);
    }

    Policy policyFor(String path) {
        return Objects.requireNonNullElse(find(path), fallback);
    }

    /** Returns null if no prefix matches. */
    Policy find(String path) {
        int end = path.length() <= longest ? path.length() : path.lastIndexOf('/', longest);
        for (; end > 0; end = path.lastIndexOf('/', end - 1)) {
            Policy policy = byPrefix.get(path.substring(0, end));
            if (policy != null) {
                return policy;
            }
        }
        return null;
    }

    private void add(String given, Policy policy) {
        if (given == null || !given.startsWith("/")) {
            throw bad(given, "does not start with /: write it like \"/upload\"");
        }
        if (given.equals("/")) {
            throw bad(given, "matches every path: give its policy as the filter's own");
        }
        if (NOT_LITERAL.matcher(given).find()) {
            throw bad(given, "is not a plain path: write it decoded, with no pattern or query");
        }
        if (NOT_NORMAL.matcher(given).find()) {
            throw bad(given, "has a segment that the container removes: leave out //, . and ..");
        }
        if (policy == null) {
            throw bad(given, "has no policy: give one");
        }
        String prefix = given.endsWith("/") ? given.substring(0, given.length() - 1) : given;
        if (byPrefix.put(prefix, tried(policy)) != null) {
            throw bad(prefix, "is given twice, with and without a last /: keep one");
        }
        longest = Math.max(longest, prefix.length());
    }

    /** A policy that cannot be entered must fail now, and not at its first request. */
    private static Policy tried(Policy policy) {
        return Threadbox.confine(policy, () -> policy);
    }

    private static IllegalArgumentException bad(String prefix, String why) {
        return new IllegalArgumentException("the route \"" + prefix + "\" " + why);
    }
}
