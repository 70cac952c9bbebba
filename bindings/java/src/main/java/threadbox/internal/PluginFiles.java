// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Lets a plugin go on loading classes and resources from the places that its host gave it. */
public final class PluginFiles {
    private static final String HIDE = "hide = ";

    private PluginFiles() { }

    /**
     * Returns the places for which a policy with these lines needs read rules. The plugin's code
     * joins the baseline, for the sake of any sandbox around it. Only the plugin may read the
     * other files in its class directories.
     */
    public static List<Path> toRead(Class<?> type, Object plugin, List<String> lines) {
        ClassLoader loader = plugin.getClass().getClassLoader();
        Baseline.addLate(loader);
        if (Stream.of(type.getClassLoader(), PluginFiles.class.getClassLoader(),
                ClassLoader.getSystemClassLoader()).anyMatch(host -> descendsFrom(host, loader))) {
            return List.of();
        }
        List<Path> places = placesOf(plugin.getClass());
        Baseline.addLate(places);
        if (lines.contains("baseline = false")
                || lines.stream().anyMatch(line -> line.matches("promises = .*rpath.*"))) {
            return List.of();
        }
        places.removeIf(place -> lines.stream().anyMatch(line -> mayHide(line, place)));
        return places;
    }

    private static boolean descendsFrom(ClassLoader loader, ClassLoader ancestor) {
        return loader == ancestor || loader != null && descendsFrom(loader.getParent(), ancestor);
    }

    private static List<Path> placesOf(Class<?> plugin) {
        List<Object> urls = new ArrayList<>();
        CodeSource source = plugin.getProtectionDomain().getCodeSource();
        ModuleLayer modules = plugin.getModule().getLayer();
        if (plugin.getClassLoader() instanceof URLClassLoader loader) {
            urls.addAll(List.<URL>of(loader.getURLs()));
        } else if (modules != null) {
            modules.configuration().modules()
                .forEach(module -> module.reference().location().ifPresent(urls::add));
        } else if (source != null && source.getLocation() != null) {
            urls.add(source.getLocation());
        }
        List<Path> places = new ArrayList<>();
        for (Object url : urls) {
            try {
                File file = Baseline.fileAt(new File("/"), url.toString()).orElse(null);
                if (file != null) {
                    places.add(file.toPath().toRealPath());
                }
            } catch (IOException ignored) {
                // A class loader passes over a missing place too.
            }
        }
        return places;
    }

    /** A read rule would beat a hide rule above it. A line with escapes counts as a match. */
    private static boolean mayHide(String line, Path place) {
        if (!line.startsWith(HIDE)) {
            return false;
        }
        String hidden = line.substring(HIDE.length()).replaceAll("^\"(.*)\"$", "$1");
        try {
            return hidden.contains("\\") || place.startsWith(Path.of(hidden).toRealPath());
        } catch (IOException gone) {
            return true;
        }
    }
}
