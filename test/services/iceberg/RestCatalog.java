import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/** Serves Iceberg's reference catalog on a loopback PORT, and keeps its entries in DIR. Tables may be on disk or HDFS. */
public class RestCatalog {
  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[0]);
    String dir = args[1];

    JdbcCatalog entries = new JdbcCatalog();
    entries.setConf(new Configuration());
    entries.initialize("rest", Map.of("uri", "jdbc:sqlite:" + dir + "/entries.db", "warehouse", dir, "clients", "1"));

    ServletContextHandler routes = new ServletContextHandler();
    routes.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(entries)), "/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", port));
    server.setHandler(routes);
    server.start();
    System.out.println("listening");
    server.join();
  }
}
