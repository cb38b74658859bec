import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** As HiveMetastore, for Hive 3 and 4. The last argument is the script that makes its tables. */
public class StandaloneMetastore {
  static final String PACKAGE = "org.apache.hadoop.hive.metastore.";
  static final String DATABASE = "jdbc:derby:memory:metastore;create=true";

  public static void main(String[] arguments) throws Exception {
    try (Connection connection = DriverManager.getConnection(DATABASE)) {
      for (String statement : Files.readString(Path.of(arguments[3])).replaceAll("--.*", "").split(";")) {
        if (!statement.isBlank()) {
          connection.createStatement().execute(statement);
        }
      }
    }
    Configuration conf = MetastoreConf.newMetastoreConf();
    conf.set("javax.jdo.option.ConnectionURL", DATABASE);
    conf.set("metastore.schema.verification", "false");
    conf.set("metastore.disallow.incompatible.col.type.changes", "false");
    conf.set("metastore.expression.proxy", PACKAGE + "DefaultPartitionExpressionProxy");
    conf.set("metastore.task.threads.always", PACKAGE + "events.EventCleanerTask");
    conf.set("metastore.warehouse.dir", arguments[2]);

    Object plain =
        either("HMSHandler", "HiveMetaStore$HMSHandler")
            .getConstructor(String.class, Configuration.class)
            .newInstance("test", conf);
    IHMSHandler handler =
        (IHMSHandler)
            either("HMSHandlerProxyFactory", "RetryingHMSHandler")
                .getMethod("getProxy", Configuration.class, IHMSHandler.class, boolean.class)
                .invoke(null, conf, plain, false);
    InetSocketAddress address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
    new TThreadPoolServer(
            new TThreadPoolServer.Args(new TServerSocket(address))
                .processor(new TUGIBasedProcessor<>(handler))
                .transportFactory(new TUGIContainingTransport.Factory()))
        .serve();
  }

  static Class<?> either(String inHive4, String inHive3) throws ClassNotFoundException {
    try {
      return Class.forName(PACKAGE + inHive4);
    } catch (ClassNotFoundException missing) {
      return Class.forName(PACKAGE + inHive3);
    }
  }
}
