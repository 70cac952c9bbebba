// SPDX-License-Identifier: MIT

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import javax.swing.SwingUtilities;
import threadbox.Threadbox;

/** Shows the first page and the form of each PDF. Every sandbox of the viewer is declared here. */
public final class Viewer {
    private final boolean sandboxed;

    private Viewer(boolean sandboxed) {
        this.sandboxed = sandboxed;
    }

    public static void main(String[] args) throws InterruptedException {
        List<String> files = new ArrayList<>(List.of(args));
        boolean sandboxed = !files.remove("--no-sandbox");
        boolean quit = files.remove("--quit");
        if (files.isEmpty()) {
            System.err.println("usage: Viewer [--no-sandbox] [--quit] FILE...");
            System.exit(2);
        }
        try {
            new Viewer(sandboxed).show(files);
        } catch (ExecutionException | RuntimeException error) {
            error.printStackTrace();
            System.exit(1);
        }
        if (quit) {
            System.exit(0);
        }
    }

    private void show(List<String> files) throws ExecutionException, InterruptedException {
        promise("unix rpath threading", "Main thread");
        FutureTask<ViewerWindow> opening = new FutureTask<>(() -> {
            promise("unix rpath threading", "Event dispatch thread");
            return new ViewerWindow();
        });
        SwingUtilities.invokeLater(opening);
        ViewerWindow window = opening.get();

        for (String name : files) {
            File file = new File(name);
            FutureTask<Pdf> parsing = new FutureTask<>(() -> {
                promise("rpath unix", "PDF parser thread");
                return Pdf.parse(file);
            });
            new Thread(parsing, "parser").start();
            Pdf pdf = parsing.get();
            window.add(file.getName(), pdf).get();
            System.out.println("Showing " + file.getName() + ": " + pdf.fields());
        }
    }

    private void promise(String promises, String name) {
        if (sandboxed) {
            Threadbox.permissions(promises, name, false);
        }
    }
}
