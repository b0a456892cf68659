// Drives Paimon's own library for tests: one JSON command a line on standard input, and one answer a line.
// Scalars travel as text, in SQL's spelling. tests/support/paimon.py has the commands.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.*;
import org.apache.paimon.data.*;
import org.apache.paimon.deletionvectors.*;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.index.FileIndexProcessor;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.*;
import org.apache.paimon.manifest.*;
import org.apache.paimon.catalog.*;
import org.apache.paimon.schema.*;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.*;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.*;
import org.apache.paimon.utils.InternalRowUtils;

public class PaimonWriter {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final JsonNode command;
    private final Catalog catalog;
    private final Identifier name;

    PaimonWriter(JsonNode command) {
        this.command = command;
        catalog = new FileSystemCatalog(LocalFileIO.create(), new Path(command.get("warehouse").asText()));
        name = Identifier.fromString(command.get("table").asText());
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        for (String line; (line = input.readLine()) != null; ) {
            try {
                Object result = new PaimonWriter(JSON.readTree(line)).run();
                output.println(JSON.writeValueAsString(Collections.singletonMap("result", result)));
            } catch (Throwable error) {
                error.printStackTrace();
                output.println(JSON.writeValueAsString(Map.of("error", error + ", from " + error.getCause())));
            }
        }
        System.exit(0);
    }

    private Object run() throws Exception {
        switch (command.get("do").asText()) {
            case "create" -> create();
            case "write" -> write();
            case "alter" -> catalog.alterTable(name, change(), false);
            case "tag" -> table().createTag(text("name"));
            case "branch" -> table().createBranch(text("name"), text("tag"));
            case "delete" -> delete();
            case "reindex" -> reindex();
            case "read" -> {
                return read();
            }
            default -> throw new IllegalArgumentException("no such command");
        }
        return null;
    }

    private String text(String key) {
        return command.get(key).asText();
    }

    private List<String> texts(String key) {
        List<String> all = new ArrayList<>();
        command.get(key).forEach(item -> all.add(item.asText()));
        return all;
    }

    private FileStoreTable table() throws Exception {
        return (FileStoreTable) catalog.getTable(name);
    }

    private void create() throws Exception {
        Schema.Builder schema = Schema.newBuilder();
        command.get("columns").fields().forEachRemaining(
                column -> schema.column(column.getKey(), DataTypeJsonParser.parseDataType(column.getValue())));
        command.get("options").fields().forEachRemaining(each -> schema.option(each.getKey(), each.getValue().asText()));
        catalog.createDatabase(name.getDatabaseName(), true);
        catalog.createTable(name, schema.partitionKeys(texts("partition")).primaryKey(texts("key")).build(), false);
    }

    private SchemaChange change() {
        String[] path = text("name").split("\\.");
        DataType type = command.has("type") ? DataTypeJsonParser.parseDataType(command.get("type")) : null;
        return switch (text("change")) {
            case "add" -> SchemaChange.addColumn(path, type, null, null);
            case "drop" -> SchemaChange.dropColumn(path);
            case "rename" -> SchemaChange.renameColumn(path, text("to"));
            case "unset" -> SchemaChange.removeOption(text("name"));
            case "retype" -> SchemaChange.updateColumnType(path, type, true);
            default -> SchemaChange.setOption(text("name"), text("to"));
        };
    }

    private void write() throws Exception {
        FileStoreTable table = table();
        BatchWriteBuilder builder = table.newBatchWriteBuilder();
        if (command.get("overwrite").asBoolean())
            builder = builder.withOverwrite();
        try (BatchTableWrite write = builder.newWrite(); BatchTableCommit commit = builder.newCommit()) {
            for (JsonNode row : command.get("rows"))
                write.write((InternalRow) parse(row, table.rowType()));
            commit.commit(write.prepareCommit());
        }
    }

    private static void commit(FileStoreTable table, List<CommitMessage> messages) throws Exception {
        try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
            commit.commit(messages);
        }
    }

    /** The same positions of every file of a table without partitions. */
    private void delete() throws Exception {
        FileStoreTable table = table();
        var vectors = BaseAppendDeleteFileMaintainer.forUnawareAppend(
                table.store().newIndexFileHandler(), table.latestSnapshot().get(), BinaryRow.EMPTY_ROW);
        for (ManifestEntry entry : table.store().newScan().plan().files()) {
            DeletionVector vector = table.coreOptions().deletionVectorBitmap64()
                    ? new Bitmap64DeletionVector() : new BitmapDeletionVector();
            for (JsonNode position : command.get("positions"))
                if (position.asLong() < entry.file().rowCount())
                    vector.delete(position.asLong());
            if (!vector.isEmpty())
                vectors.notifyNewDeletionVector(entry.fileName(), vector);
        }
        List<IndexFileMeta> added = new ArrayList<>(), removed = new ArrayList<>();
        vectors.persist().forEach(entry -> (entry.kind() == FileKind.ADD ? added : removed).add(entry.indexFile()));
        var increment = new DataIncrement(List.of(), List.of(), List.of(), added, removed);
        commit(table, List.of(new CommitMessageImpl(BinaryRow.EMPTY_ROW, 0, null, increment, CompactIncrement.emptyIncrement())));
    }

    /** As Paimon's rewrite_file_index, which deletes each file and adds it again under the same name. */
    private void reindex() throws Exception {
        FileStoreTable table = table();
        FileIndexProcessor processor = new FileIndexProcessor(table);
        List<CommitMessage> messages = new ArrayList<>();
        for (ManifestEntry entry : table.store().newScan().plan().files()) {
            DataFileMeta indexed = processor.process(entry.partition(), entry.bucket(), entry);
            messages.add(new CommitMessageImpl(entry.partition(), entry.bucket(), entry.totalBuckets(),
                    DataIncrement.emptyIncrement(), new CompactIncrement(List.of(entry.file()), List.of(indexed), List.of())));
        }
        commit(table, messages);
    }

    /** Of a table of scalars. */
    private List<List<String>> read() throws Exception {
        ReadBuilder builder = catalog.getTable(name).newReadBuilder();
        List<DataType> types = builder.readType().getFieldTypes();
        List<List<String>> rows = new ArrayList<>();
        builder.newRead().createReader(builder.newScan().plan()).forEachRemaining(row -> {
            List<String> shown = new ArrayList<>();
            for (int at = 0; at < types.size(); at++)
                shown.add(show(InternalRowUtils.get(row, at, types.get(at)), types.get(at)));
            rows.add(shown);
        });
        return rows;
    }

    private static String show(Object value, DataType type) {
        if (value == null)
            return null;
        if (value instanceof byte[] bytes)
            return "\\x" + HexFormat.of().formatHex(bytes);
        return switch (type.getTypeRoot()) {
            case DATE -> LocalDate.ofEpochDay((Integer) value).toString();
            case TIME_WITHOUT_TIME_ZONE -> LocalTime.ofNanoOfDay((Integer) value * 1_000_000L).toString();
            default -> value.toString();
        };
    }

    private static Object parse(JsonNode json, DataType type) {
        if (json.isNull())
            return null;
        String text = json.asText();
        List<Object> items = new ArrayList<>();
        switch (type.getTypeRoot()) {
            case BOOLEAN: return Boolean.valueOf(text);
            case TINYINT: return Byte.valueOf(text);
            case SMALLINT: return Short.valueOf(text);
            case INTEGER: return Integer.valueOf(text);
            case BIGINT: return Long.valueOf(text);
            case FLOAT: return Float.valueOf(text);
            case DOUBLE: return Double.valueOf(text);
            case DATE: return (int) LocalDate.parse(text).toEpochDay();
            case TIME_WITHOUT_TIME_ZONE: return (int) (LocalTime.parse(text).toNanoOfDay() / 1_000_000);
            case CHAR, VARCHAR: return BinaryString.fromString(text);
            case BINARY, VARBINARY: return HexFormat.of().parseHex(text.substring(2));
            case DECIMAL:
                DecimalType decimal = (DecimalType) type;
                return Decimal.fromBigDecimal(new BigDecimal(text), decimal.getPrecision(), decimal.getScale());
            case ARRAY:
                json.forEach(item -> items.add(parse(item, ((ArrayType) type).getElementType())));
                return new GenericArray(items.toArray());
            case MAP, MULTISET:
                MapType map = type instanceof MultisetType set ? DataTypes.MAP(set.getElementType(), DataTypes.INT()) : (MapType) type;
                Map<Object, Object> pairs = new LinkedHashMap<>();
                json.forEach(pair -> pairs.put(parse(pair.get(0), map.getKeyType()), parse(pair.get(1), map.getValueType())));
                return new GenericMap(pairs);
            case ROW:
                json.forEach(item -> items.add(parse(item, ((RowType) type).getTypeAt(items.size()))));
                return GenericRow.of(items.toArray());
            default: return Timestamp.fromLocalDateTime(LocalDateTime.parse(text.replace(' ', 'T')));
        }
    }
}
