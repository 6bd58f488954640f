import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import CLASSES, make_video

import vidalign
from vidalign import layers
from vidalign.ops.attention import attend
from vidalign.ops.prior import loss_with_label_prior
from vidalign.training.optimizers import FusedAdam

ENCODERS = {
    "blstm": lambda **options: layers.BLSTM(4, **options),
    "separable": lambda **options: layers.SeparableConvStack(8, 2, **options),
    "dilated": lambda **options: layers.DilatedConvStack(8, 3, **options),
    "transformer": lambda **options: layers.TransformerEncoder(8, 2, heads=3, **options),
    "block": lambda **options: layers.TransformerBlock(8, 2, 16, **options),
}
FEATURES = np.random.default_rng(0).normal(size=(2, 12, 8)).astype(np.float32)


def padded(values, extra):
    mask = np.arange(values.shape[1] + extra) < np.full((len(values), 1), values.shape[1])
    values = np.pad(values, [[0, 0], [0, extra], [0, 0]], constant_values=np.nan)
    return tf.constant(values), tf.constant(mask)


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("name", ENCODERS)
def test_nan_padding_changes_no_output_or_gradient(name, training):
    layer, results = ENCODERS[name](), []
    for extra in (0, 5):
        values, mask = padded(FEATURES, extra)
        with tf.GradientTape() as tape:
            output = layer(values, mask=mask, training=training)[:, :12]
            total = tf.reduce_sum(output * FEATURES)
        results.append([output, *tape.gradient(total, layer.trainable_weights)])
    for clean, dirty in zip(*results, strict=True):
        assert np.isfinite(dirty).all()
        np.testing.assert_allclose(dirty, clean, atol=1e-4)


@pytest.mark.parametrize("name", ENCODERS)
def test_saves_and_reloads_inside_a_model(name, tmp_path):
    inputs = keras.Input((None, 8))
    model = keras.Model(inputs, ENCODERS[name](dropout=0.1)(keras.layers.Masking()(inputs)))
    model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(reloaded(FEATURES), model(FEATURES))


@pytest.mark.parametrize("name", ENCODERS)
def test_mixed_precision(name):
    assert ENCODERS[name](dtype="mixed_bfloat16")(FEATURES).dtype == tf.bfloat16


@pytest.mark.parametrize("xla", [False, True])
def test_blstm_and_its_gradients_equal_keras_bidirectional(xla):
    ours = layers.BLSTM(4)
    oracle = keras.layers.Bidirectional(keras.layers.LSTM(4, return_sequences=True))
    ours.build(FEATURES.shape), oracle.build(FEATURES.shape)
    oracle.set_weights(ours.get_weights())
    mask, rows = tf.constant(np.random.default_rng(0).random((2, 12)) < 0.7), tf.constant(FEATURES)

    def results(layer):
        with tf.GradientTape() as tape:
            tape.watch(rows)
            output = layer(rows, mask=mask)
            total = tf.reduce_sum(output * FEATURES)
        return [output, *map(tf.convert_to_tensor, tape.gradient(total, [rows, *layer.weights]))]

    found = tf.function(lambda: results(ours), jit_compile=xla)()
    for got, wanted in zip(found, results(oracle), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


def with_gradients(call, weights):
    with tf.GradientTape() as tape:
        output = call()
        total = tf.reduce_sum(output * FEATURES)
    return [output, *tape.gradient(total, weights)]


def test_the_dilated_stack_equals_conv1d():
    stack = layers.DilatedConvStack(8, 5)  # Its widest taps reach past both ends.
    stack.build(FEATURES.shape)

    def oracle():
        hidden = stack.project(FEATURES)
        for level, taps in enumerate(stack.taps):
            kernel = tf.reshape(taps.kernel, [3, 8, 8])
            update = keras.ops.conv(hidden, kernel, padding="same", dilation_rate=2**level)
            hidden += tf.nn.relu(update + taps.bias)
        return hidden

    found, wanted = (with_gradients(f, stack.weights) for f in (lambda: stack(FEATURES), oracle))
    for got, expected in zip(found, wanted, strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-4)


@pytest.mark.parametrize("kernel_size", [4, 5])
def test_the_separable_stack_equals_the_keras_layers_that_hold_its_weights(kernel_size):
    stack, twin = (layers.SeparableConvStack(8, 2, kernel_size) for _ in range(2))
    stack.build(FEATURES.shape), twin.build(FEATURES.shape)
    twin.set_weights(stack.get_weights())
    mask = tf.sequence_mask([12, 7])

    def oracle(training):
        hidden = tf.where(mask[:, :, None], FEATURES, 0)
        for convolution, norm in zip(twin.convolutions, twin.norms, strict=True):
            hidden = norm(convolution(hidden) + hidden, mask=mask, training=training)
            hidden = tf.where(mask[:, :, None], tf.nn.relu(hidden), 0)
        return hidden

    for training in (True, False):  # The second pass uses the statistics that the first moved.
        ours = functools.partial(stack, tf.constant(FEATURES), mask=mask, training=training)
        found = with_gradients(ours, stack.trainable_weights)
        wanted = with_gradients(functools.partial(oracle, training), twin.trainable_weights)
        for got, expected in zip(found, wanted, strict=True):
            np.testing.assert_allclose(got, expected, atol=1e-4)


@pytest.mark.parametrize("xla", [False, True])
def test_attention_and_its_gradients_equal_keras(xla):
    random = np.random.default_rng(0)
    inputs = [tf.constant(random.normal(size=(2, n, 2, 4)), tf.float32) for n in (12, 7, 7)]
    visible = tf.sequence_mask([7, 3])

    def ours(*inputs):
        heads = attend(*(tf.transpose(x, [0, 2, 3, 1]) for x in inputs), visible)
        return tf.transpose(heads, [0, 3, 1, 2])

    def results(attention):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = attention(*inputs)
            total = tf.reduce_sum(output * FEATURES.reshape(2, 12, 2, 4))
        return [output, *tape.gradient(total, inputs)]

    oracle = functools.partial(keras.ops.dot_product_attention, mask=visible[:, None, None])
    found = tf.function(lambda: results(ours), jit_compile=xla)()
    for got, wanted in zip(found, results(oracle), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


def test_fused_adam_equals_keras_adam():
    weights = [keras.Variable(FEATURES[0]) for _ in range(2)]
    ours = FusedAdam(0.1, weight_decay=0.05)
    oracle = keras.optimizers.Adam(0.1, beta_2=0.99, weight_decay=0.05)
    for gradient in FEATURES[1]:
        for optimizer, weight in zip((ours, oracle), weights, strict=True):
            optimizer.apply([weight * gradient], [weight])
    np.testing.assert_allclose(*weights, atol=1e-5)
    # Checkpoints hold an optimizer's variables by position.
    for got, expected in zip(ours.variables, oracle.variables, strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-5)


def test_decoder_sees_only_earlier_steps_and_real_frames(tmp_path):
    decoder = layers.TransformerDecoder(5, 8, 2, heads=2)
    steps = tf.constant([[1, 2, 3], [4, 0, -1]])
    logits = decoder(steps, tf.constant(FEATURES))
    memory, mask = padded(FEATURES, 3)
    changed = decoder(tf.constant([[1, 2, 0], [4, 0, 1]]), memory, memory_mask=mask)
    assert logits.shape == (2, 4, 6)
    np.testing.assert_allclose(changed[:, :3], logits[:, :3], atol=1e-5)
    assert not np.allclose(changed[:, 3], logits[:, 3])

    inputs = [keras.Input((None,), dtype="int32"), keras.Input((None, 8))]
    keras.Model(inputs, decoder(*inputs)).save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(reloaded([steps, tf.constant(FEATURES)]), logits, atol=1e-6)


def test_paper_sizes():
    def millions(*built):
        return round(sum(layer.count_params() for layer in built) / 1e6, 1)

    blstm, conv = layers.BLSTM(), layers.SeparableConvStack()
    for layer in (blstm, conv):
        layer.build((None, None, 2048))
    assert (millions(blstm), millions(conv)) == (25.2, 36.4)


@pytest.mark.parametrize("xla", [False, True])
@pytest.mark.parametrize("wrapper", ["loss", "layer"])
def test_wrappers_train_in_model_fit(wrapper, xla, tmp_path):
    features, steps = FEATURES.copy(), np.array([[0, 1, 2], [2, 1, -1]], np.int32)
    features[1, 9:] = 0
    frames, listed = keras.Input((None, 8)), keras.Input((None,), dtype="int32")
    logits = keras.layers.Dense(3)(layers.DilatedConvStack(8, 1)(keras.layers.Masking()(frames)))
    scorer, similarity = keras.Model(frames, logits), None
    if wrapper == "loss":
        model, data, loss = scorer, (features, steps), layers.ReducedCTCLoss(label_prior=False)
    else:
        model = keras.Model(
            [frames, listed], layers.ReducedCTC(2, label_prior=False)(logits, listed, frames)
        )
        data, loss = ([features, steps],), None
        similarity = vidalign.cluster_similarity(features, [12, 9], size=2)
    first = vidalign.reduced_ctc_loss(
        steps, scorer(features), [3, 2], [12, 9], similarity=similarity
    )
    model.compile(keras.optimizers.Adam(0.03), loss, jit_compile=xla)
    losses = model.fit(*data, epochs=15, verbose=0).history["loss"]
    assert losses[0] == pytest.approx(np.mean(first), rel=1e-4)
    assert losses[-1] < losses[0] / 2
    model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    assert reloaded.evaluate(*data, verbose=0) == pytest.approx(model.evaluate(*data, verbose=0))


@pytest.mark.parametrize("wrapper", ["loss", "layer"])
def test_padding_may_lie_anywhere(wrapper):
    def loss(rows, steps):
        features = np.zeros((1, 12, 8), np.float32)
        features[0, rows] = FEATURES[0, :9]
        logits, steps = keras.layers.Masking()(features), tf.constant([steps])
        if wrapper == "loss":
            return float(layers.ReducedCTCLoss()(steps, logits))
        layer = layers.ReducedCTC(2)
        layer(logits, steps, features)
        return float(layer.losses[0])

    at_the_end = loss(range(9), [2, 1, -1])
    assert np.isfinite(at_the_end)
    assert loss(range(3, 12), [-1, 2, 1]) == pytest.approx(at_the_end)
    assert loss([0, 1, 2, 3, 5, 6, 7, 8, 9], [2, 1, -1]) == pytest.approx(at_the_end)


def test_the_label_prior_equals_a_sum_over_paths():
    logits = tf.constant(np.where(np.arange(12)[:, None] < 5, FEATURES[:, :, :3], np.nan))
    steps, counts, frames = [[2, 0, 0, 0, 0, 0], [1] * 6], [2, 6], [5, 5]

    def oracle():
        probs = tf.nn.softmax(logits[0, :5])
        weights = probs / tf.stop_gradient(tf.reduce_mean(probs, axis=0))
        paths = [
            tf.reduce_prod(weights[:cut, 2]) * tf.reduce_prod(weights[cut:, 0])
            for cut in range(1, 5)
        ]
        return -tf.math.log(sum(paths))

    with tf.GradientTape(persistent=True) as tape:
        tape.watch(logits)
        found, wanted = loss_with_label_prior(steps, logits, counts, frames), oracle()
    np.testing.assert_allclose(found, [wanted, np.inf], atol=1e-4)  # The second has no path.
    np.testing.assert_allclose(*(tape.gradient(x, logits) for x in (found, wanted)), atol=1e-4)


@pytest.mark.parametrize(("wrapper", "xla"), [("loss", False), ("layer", True)])
def test_ones_own_model_learns_where_steps_are_by_default(wrapper, xla, tmp_path):
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    videos = [make_video(random, 0, random.permutation(CLASSES)[:3].tolist()) for _ in range(16)]
    ids = [[CLASSES.index(step) for step in steps] for _, steps, _ in videos]
    features = keras.utils.pad_sequences([x for x, *_ in videos], dtype="float32", padding="post")
    frames, listed = keras.Input((None, 12)), keras.Input((None,), dtype="int32")
    logits = keras.layers.Dense(5)(layers.DilatedConvStack(16, 2)(keras.layers.Masking()(frames)))
    scorer = model = keras.Model(frames, logits)
    data, loss = (features, np.array(ids)), layers.ReducedCTCLoss()
    if wrapper == "layer":
        model = keras.Model([frames, listed], layers.ReducedCTC(3)(logits, listed, frames))
        data, loss = ([*data],), None
    model.compile(keras.optimizers.Adam(0.02), loss, jit_compile=xla)
    model.fit(*data, batch_size=4, epochs=20, verbose=0)
    scores = [
        vidalign.metrics.accuracy(
            [*map(CLASSES.index, labels)], vidalign.decoding.align(scorer(x[None])[0], steps)
        )
        for (x, _, labels), steps in zip(videos, ids, strict=True)
    ]
    assert np.mean(scores) > 92
