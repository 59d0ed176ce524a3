package migrate

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const sinkFix = "add --sink URL, the folder that holds the topics' folders"

func (c connect) setStore() error {
	root, dir := cmp.Or(c.config.get("store.url"), c.config.get("hdfs.url")), c.config.get("topics.dir")
	prefix := ""
	if c.s3 {
		root, prefix = c.config.get("s3.bucket.name"), "s3://"
	}
	address := c.flags.Sink
	switch {
	case address != "":
		root.leave(overruled("--sink"))
		dir.leave(overruled("--sink"))
		c.setSinkFromFlag()
	case root.peek() == "":
		return refuse(c.config, "names no hdfs.url, store.url or s3.bucket.name").Try(sinkFix)
	case strings.Contains(dir.peek(), "${"):
		return refuse(dir, "is not one fixed folder").Try(sinkFix)
	default:
		folder := url.URL{Path: "/topics"}
		if dir != nil {
			folder.Path = "/" + strings.Trim(dir.take(), "/")
		}
		if address = prefix + root.take(); !strings.HasSuffix(address, "://") {
			address = strings.TrimSuffix(address, "/")
		}
		c.job.in("sink").set("url", address+folder.EscapedPath())
	}
	if scheme, _, isURL := strings.Cut(address, "://"); c.s3 && isURL && strings.HasPrefix(strings.ToLower(scheme), "s3") {
		c.setS3()
	}
	if kerberos := c.config.get("hdfs.authentication.kerberos"); !kerberos.takeIf("false") && strings.HasPrefix(address, "hdfs:") && kerberos.takeIf("true") {
		c.job.in("sink", "kerberos").set("principal", c.config.get("connect.hdfs.principal").take())
		c.job.in("sink", "kerberos").set("keytab", c.config.get("connect.hdfs.keytab").take())
		c.note("Kerberos needs HADOOP_CONF_DIR to name the cluster's settings.")
	}
	return nil
}

func (c connect) setS3() {
	s3 := c.job.in("sink", "s3")
	s3.set("endpoint", c.config.get("store.url").take())
	s3.set("region", cmp.Or(c.config.get("s3.region").take(), "us-west-2")) // the connector's default
	if style := c.config.get("s3.path.style.access.enabled"); style.takeIf("true") {
		s3.set("addressing", "path")
	} else if style.takeIf("false") {
		s3.set("addressing", "virtual")
	}
	if encryption := c.config.get("s3.ssea.name"); encryption.takeIf("AES256") {
		s3.set("encryption", "sse-s3")
	} else if encryption.takeIf("aws:kms") {
		s3.set("encryption", "sse-kms")
		s3.set("kms_key", c.config.get("s3.sse.kms.key.id").take())
	}
	c.config.get("s3.sse.customer.key").leave("Weir has no SSE-C: objects are encrypted as sink.s3.encryption, or else the bucket, says.")
}

// setFolders gives sink.path the partitioner's layout.
func (c connect) setFolders() (err error) {
	c.config.get("directory.delim").takeIf("/")
	c.job.in("time").set("zone", flagOr("--zone", c.flags.Zone, c.config.get("timezone")))
	const daily = "'year'=YYYY/'month'=MM/'day'=dd"
	path := "partition={_partition}"
	switch partitioner := c.config.get("partitioner.class"); class(partitioner.take()) {
	case "", "DefaultPartitioner":
	case "FieldPartitioner":
		path, err = c.fieldFolders(partitioner)
	case "DailyPartitioner":
		path, err = c.timeFolders(partitioner, daily)
	case "HourlyPartitioner":
		path, err = c.timeFolders(partitioner, daily+"/'hour'=HH")
	case "TimeBasedPartitioner":
		format := c.config.get("path.format")
		path, err = c.timeFolders(cmp.Or(format, partitioner), strings.Trim(format.take(), "/"))
	default:
		partitioner.leave("Weir cannot run it, so the job has a folder for each partition. Write the layout in sink.path.")
	}
	c.job.in("sink").set("path", "{topic}/"+path)
	return err
}

func (c connect) fieldFolders(partitioner *setting) (string, error) {
	names := commaList(c.config.get("partition.field.name").take())
	for i, name := range names {
		if !isTemplateText(name) || strings.ContainsAny(name, ":/") || name == "topic" {
			return "", refuse(c.config.get("partition.field.name"), "has a name that means something else in sink.path").
				Try("migrate without it, and then declare a column with `from` for it")
		}
		names[i] = name + "={" + name + "}"
	}
	if len(names) == 0 {
		return "", refuse(partitioner, "needs partition.field.name")
	}
	return strings.Join(names, "/"), nil
}

func (c connect) timeFolders(origin *setting, pattern string) (string, error) {
	f, ok := foldersOf(pattern)
	switch {
	case !ok || pattern == "":
		return "", refuse(origin, "gives no pattern of folders that Weir can write").Try("use years, months, days, hours, minutes and text in single quotes")
	case !c.job.in("time", "zone").given():
		return "", refuse(c.config, "has no timezone for its folders").Try("add --zone ZONE")
	}
	if locale := c.config.get("locale"); f.named && !strings.HasPrefix(strings.ToLower(locale.peek()), "en") {
		locale.leave("Weir spells months and days in English.")
	} else {
		locale.take()
	}
	if duration := c.config.get("partition.duration.ms"); origin.key == "path.format" {
		if millis, _ := strconv.ParseInt(duration.peek(), 10, 64); millis > 0 && int64(f.unit/time.Millisecond)%millis == 0 {
			duration.take()
		} else {
			duration.leave("Weir does not round times, so there is a folder for every value of path.format.")
		}
	}
	switch extractor := c.config.get("timestamp.extractor"); strings.TrimSuffix(class(extractor.take()), "TimestampExtractor") {
	case "", "Wallclock":
		c.job.in("time").set("from", "clock")
	case "Record":
		c.job.in("time").set("from", "kafka")
	case "RecordField":
		c.job.in("time").set("field", cmp.Or(c.config.get("timestamp.field").take(), "timestamp"))
	default:
		extractor.leave("Weir cannot run it, so folders go by Kafka's timestamps. To use a field, set time.field.")
	}
	return f.template, nil
}
