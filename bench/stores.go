package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/colinmarc/hdfs/v2"

	"github.com/weir/weir/test/realsvc"
)

// store is a kind of place to land in.
type store struct {
	service string // of test/services, if it needs one
	// open makes an empty sink under a name, whose files are to be read in a local folder.
	open func(ctx context.Context, name, folder string) (sink, error)
}

var (
	localDisk     = store{"", openFolder}
	hadoopCluster = store{"hdfs", openHDFS}
	objectStore   = store{"s3", openBucket}
)

type sink struct {
	environment []string     // SINK, and what else a contender needs to reach it
	download    func() error // copies its files to the local folder
	remove      func() error
}

func openFolder(_ context.Context, _, folder string) (sink, error) {
	return sink{[]string{"SINK=" + folder}, func() error { return nil }, func() error { return os.RemoveAll(folder) }}, nil
}

func openHDFS(_ context.Context, name, folder string) (sink, error) {
	cluster, err := url.Parse(addressOf("hdfs"))
	if err != nil {
		return sink{}, err
	}
	owner, err := user.Current()
	if err != nil {
		return sink{}, err
	}
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{cluster.Host}, User: owner.Username})
	if err != nil {
		return sink{}, err
	}
	root := "/" + name
	download := func() error {
		return client.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err != nil || info.IsDir() {
				return err
			}
			file, err := client.Open(path)
			if err != nil {
				return err
			}
			return save(folder+path[len(root):], file)
		})
	}
	remove := func() error { return errors.Join(client.RemoveAll(root), client.Close()) }
	return sink{[]string{"SINK=hdfs://" + cluster.Host + root}, download, remove}, nil
}

func openBucket(ctx context.Context, name, folder string) (sink, error) {
	address, err := url.Parse(addressOf("s3"))
	if err != nil {
		return sink{}, errors.New("WEIR_TEST_S3 is not a URL") // the error would repeat the secret
	}
	secret, _ := address.User.Password()
	server := realsvc.S3Server{Endpoint: address.Scheme + "://" + address.Host, AccessKey: address.User.Username(), SecretKey: secret}
	client := server.Client()
	remove := func() error {
		_, err := client.DeleteBucket(context.WithoutCancel(ctx), &s3.DeleteBucketInput{Bucket: &name},
			s3.WithAPIOptions(smithyhttp.SetHeaderValue("X-Minio-Force-Delete", "true")))
		return err
	}
	download := func() error { return downloadBucket(ctx, client, name, folder) }
	_, err = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
	return sink{append(server.Env(), "SINK=s3://"+name+"/data"), download, remove}, err
}

func downloadBucket(ctx context.Context, client *s3.Client, bucket, folder string) error {
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &bucket}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, listed := range page.Contents {
			if *listed.Size == 0 { // Hadoop's mark for a folder
				continue
			}
			object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: listed.Key})
			if err == nil {
				err = save(filepath.Join(folder, *listed.Key), object.Body)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// save closes the content.
func save(path string, content io.ReadCloser) error {
	defer content.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
