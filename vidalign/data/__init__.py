"""Records on disk, and the tf.data pipeline that turns them into batches."""
