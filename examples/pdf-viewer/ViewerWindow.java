// SPDX-License-Identifier: MIT

import java.awt.BorderLayout;
import java.awt.GridLayout;
import java.awt.Toolkit;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import javax.swing.BorderFactory;
import javax.swing.ImageIcon;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JPanel;
import javax.swing.JTabbedPane;
import javax.swing.SwingUtilities;
import javax.swing.WindowConstants;

/** A window with a tab for each PDF. Make it on the event dispatch thread. */
final class ViewerWindow {
    private final JTabbedPane tabs = new JTabbedPane();

    ViewerWindow() {
        JFrame frame = new JFrame("PDF viewer");
        frame.setDefaultCloseOperation(WindowConstants.EXIT_ON_CLOSE);
        frame.add(tabs);
        frame.setSize(480, 360);
        frame.setVisible(true);
    }

    /** Adds a tab, from any thread. The result is ready once the tab is on the screen. */
    Future<Void> add(String title, Pdf pdf) {
        FutureTask<Void> drawing = new FutureTask<>(() -> draw(title, pdf), null);
        SwingUtilities.invokeLater(drawing);
        return drawing;
    }

    private void draw(String title, Pdf pdf) {
        JPanel tab = new JPanel(new BorderLayout());
        tab.add(new JLabel(new ImageIcon(pdf.page())));
        tab.add(form(pdf.fields()), BorderLayout.SOUTH);
        tabs.addTab(title, tab);
        tabs.setSelectedComponent(tab);
        tabs.validate();
        tabs.paintImmediately(tabs.getVisibleRect());
        Toolkit.getDefaultToolkit().sync();
    }

    private static JPanel form(Map<String, String> fields) {
        JPanel form = new JPanel(new GridLayout(0, 1));
        form.setBorder(BorderFactory.createTitledBorder("Form"));
        // The prefix keeps Swing from taking a field that begins with <html> for markup.
        fields.forEach((name, value) -> form.add(new JLabel("\u2022 " + name + ": " + value)));
        return form;
    }
}
