// SPDX-License-Identifier: MIT
package threadbox.test.servlet;

import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.logging.Logger;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** Embedded Tomcat on its default settings, with one application at /app, and a client for it. */
final class Server implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger("org.apache");

    final Tomcat tomcat = new Tomcat();
    final Path files;
    final Context context;

    interface Handler {
        void handle(HttpServletRequest request, HttpServletResponse response) throws Exception;
    }

    Server() throws IOException {
        LOG.setUseParentHandlers(false);
        Path base = Files.createTempDirectory("tomcat");
        files = Files.createDirectory(base.resolve("files"));
        tomcat.setBaseDir(base.toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        context = tomcat.addContext("/app", files.toString());
    }

    /** Runs this while the application starts. */
    Server with(Consumer<ServletContext> setUp) {
        context.addServletContainerInitializer((classes, servlets) -> setUp.accept(servlets), null);
        return this;
    }

    @SuppressWarnings("serial")
    Server serve(String pattern, Handler handler) {
        HttpServlet servlet = new HttpServlet() {
            @Override
            protected void service(HttpServletRequest request, HttpServletResponse response)
                    throws ServletException {
                try {
                    handler.handle(request, response);
                } catch (Exception failure) {
                    throw new ServletException(failure);
                }
            }
        };
        return with(servlets -> {
            ServletRegistration.Dynamic registration = servlets.addServlet(pattern, servlet);
            registration.addMapping(pattern);
            registration.setAsyncSupported(true);
            registration.setMultipartConfig(new MultipartConfigElement(""));
        });
    }

    Server start() throws LifecycleException {
        tomcat.start();
        return this;
    }

    int port() {
        return tomcat.getConnector().getLocalPort();
    }

    /** Sends the path exactly as it is written. */
    String get(String path) throws IOException {
        return new String(bodyOf(open(path)));
    }

    /** A body that is shorter than its header says ends only when the connection does. */
    String getAndClose(String path) throws IOException {
        HttpURLConnection connection = open(path);
        connection.setRequestProperty("Connection", "close");
        return new String(bodyOf(connection));
    }

    byte[] post(String path, String type, byte[] body) throws IOException {
        HttpURLConnection connection = open(path);
        connection.setDoOutput(true);
        connection.setRequestProperty("Content-Type", type);
        try (OutputStream output = connection.getOutputStream()) {
            output.write(body);
        }
        return bodyOf(connection);
    }

    private HttpURLConnection open(String path) throws IOException {
        return (HttpURLConnection) new URL("http", "127.0.0.1", port(), "/app" + path)
            .openConnection();
    }

    private static byte[] bodyOf(HttpURLConnection connection) throws IOException {
        try (InputStream input = connection.getResponseCode() < HttpURLConnection.HTTP_BAD_REQUEST
                ? connection.getInputStream() : connection.getErrorStream()) {
            return input.readAllBytes();
        }
    }

    @Override
    public void close() throws LifecycleException {
        tomcat.stop();
        tomcat.destroy();
    }
}
