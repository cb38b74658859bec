import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.catalog.ViewCatalog;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.View;

/**
 * For each line of settings, adds a row to a table, which it makes when missing, and answers with all ids. With
 * `view-suffix`, it also makes each view beside the table anew, with that suffix, and drops the old one.
 */
public class JavaCatalogUser {
  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Map<String, String> settings = new HashMap<>();
      for (String setting : line.split("\t")) {
        settings.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
      }
      Catalog catalog = CatalogUtil.buildIcebergCatalog("default", settings, new Configuration());
      TableIdentifier name = TableIdentifier.parse(settings.get("table"));
      Table table = open(catalog, name);
      if (settings.containsKey("view-suffix")) {
        remakeViews((ViewCatalog) catalog, name.namespace(), settings.get("view-suffix"));
      }
      append(table, Long.parseLong(settings.get("id")));

      TreeSet<Long> ids = new TreeSet<>();
      IcebergGenerics.read(table).build().forEach(row -> ids.add((Long) row.getField("id")));
      System.out.println("ids " + ids);
    }
  }

  static void remakeViews(ViewCatalog catalog, Namespace namespace, String suffix) {
    for (TableIdentifier name : catalog.listViews(namespace)) {
      View view = catalog.loadView(name);
      catalog
          .buildView(TableIdentifier.of(namespace, name.name() + suffix))
          .withSchema(view.schema())
          .withDefaultNamespace(view.currentVersion().defaultNamespace())
          .withQuery("spark", view.sqlFor("spark").sql())
          .create();
      catalog.dropView(name);
    }
  }

  static Table open(Catalog catalog, TableIdentifier name) {
    SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
    if (!namespaces.namespaceExists(name.namespace())) {
      namespaces.createNamespace(name.namespace());
    }
    return catalog.listTables(name.namespace()).contains(name)
        ? catalog.loadTable(name)
        : catalog.createTable(name, new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())));
  }

  static void append(Table table, long id) throws Exception {
    String file = table.locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
    DataWriter<Record> writer =
        Parquet.writeData(table.io().newOutputFile(file))
            .forTable(table)
            .createWriterFunc(GenericParquetWriter::create)
            .build();
    try (writer) {
      writer.write(GenericRecord.create(table.schema()).copy("id", id));
    }
    table.newAppend().appendFile(writer.toDataFile()).commit();
  }
}
