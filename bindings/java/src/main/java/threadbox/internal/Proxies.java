// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.Spliterator;
import java.util.stream.BaseStream;

/** Runs every call of an object with certain rights. */
public final class Proxies implements InvocationHandler {
    /** The JDK's classes of these kinds run their maker's code later, as they are used. */
    private static final List<Class<?>> LAZY =
        List.of(Iterator.class, Spliterator.class, Enumeration.class, BaseStream.class);

    private final Object target;
    private final Caller rights;
    /** The class loader whose objects are wrapped when a call returns one, or null. */
    private final ClassLoader home;
    private final boolean followsResults;

    private Proxies(Object target, Caller rights, ClassLoader home, boolean followsResults) {
        this.target = target;
        this.rights = rights;
        this.home = home;
        this.followsResults = followsResults;
    }

    /** Throws now for a pair on which a call would fail later. */
    public static void check(Class<?> type, Object object) {
        Objects.requireNonNull(object, "object");
        if (!type.isInterface() || !type.isInstance(object)) {
            throw new IllegalArgumentException(type.getName() + " is not an interface of "
                + object.getClass().getName() + ": name one that it implements");
        }
        for (Method method : type.getMethods()) {
            if (!method.trySetAccessible()) {
                throw new IllegalArgumentException("the module threadbox cannot call " + method
                    + ": make the interface public, and export its package");
            }
        }
    }

    /** Returns a proxy whose results are returned as they are. */
    public static <T> T of(Class<T> type, T object, Caller rights) {
        return new Proxies(object, rights, null, false).as(type);
    }

    /** Returns a proxy that also wraps the results through which the object's code would run. */
    public static <T> T followingResults(Class<T> type, T object, Caller rights) {
        return new Proxies(object, rights, object.getClass().getClassLoader(), true).as(type);
    }

    private <T> T as(Class<T> type) {
        return type.cast(
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] given) throws Exception {
        Object[] arguments = given == null ? new Object[0] : given.clone();
        Arrays.setAll(arguments, i -> unwrap(arguments[i]));
        if (!method.canAccess(target)) {
            method.setAccessible(true);
        }
        Object result = rights.call(() -> {
            try {
                return method.invoke(target, arguments);
            } catch (InvocationTargetException wrapper) {
                throw Unchecked.<RuntimeException>rethrow(wrapper.getCause());
            }
        });
        Class<?> type = method.getReturnType();
        if (!followsResults || result == null) {
            return result;
        }
        if (result == target && type.isInstance(proxy)) {
            return proxy;
        }
        for (int i = 0; i < arguments.length; i++) {
            if (result == arguments[i] && type.isInstance(given[i])) {
                return given[i];
            }
        }
        if (!type.isInterface() || type.isSealed() || !runsItsCode(result)) {
            return result;
        }
        // Generics are erased, so the caller may cast to more than the method declares.
        Set<Class<?>> types = new LinkedHashSet<>(List.of(type));
        addInterfaces(result.getClass(), types);
        ClassLoader loader = Modifier.isPublic(type.getModifiers())
            ? result.getClass().getClassLoader() : type.getClassLoader();
        types.removeIf(other -> other != type && !canImplement(other, loader));
        return Proxy.newProxyInstance(loader, types.toArray(Class<?>[]::new),
            new Proxies(result, rights, home, true));
    }

    private static void addInterfaces(Class<?> type, Set<Class<?>> found) {
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Class<?> face : each.getInterfaces()) {
                found.add(face);
                addInterfaces(face, found);
            }
        }
    }

    private static boolean canImplement(Class<?> type, ClassLoader loader) {
        try {
            return Modifier.isPublic(type.getModifiers()) && !type.isSealed()
                && type.getModule().isExported(type.getPackageName())
                && Class.forName(type.getName(), false, loader) == type;
        } catch (ClassNotFoundException invisible) {
            return false;
        }
    }

    private boolean runsItsCode(Object result) {
        return home != null && result.getClass().getClassLoader() == home
            || LAZY.stream().anyMatch(kind -> kind.isInstance(result));
    }

    /** An object gets its own results back as they were, so that it can cast them. */
    private Object unwrap(Object argument) {
        return argument != null && Proxy.isProxyClass(argument.getClass())
            && Proxy.getInvocationHandler(argument) instanceof Proxies other
            && (other == this || followsResults && other.rights == rights)
            ? other.target : argument;
    }
}
