/* The reference back end: plain loops on one thread, in natural order. It defines what is right. */
#include "backend/host/host.h"
#include "problem/generator.h"

#include <string.h>

struct matrix {
    struct device *device;
    struct sparse_matrix source;
    struct host_halo halo;
    struct sparse_rows ghost; /* H, over slots; borrows its columns and values */
};

struct vector {
    struct device *device;
    int32_t rows;
    double *values;
};

static struct device *open_device(const struct device_options *options, struct message *why)
{
    (void)options, (void)why;
    struct device *device = host_open(1);
    message_set(&device->description, "plain loops");
    return device;
}

static double predict_matrix_bytes(const struct geometry *geometry, enum rules rules)
{
    (void)rules;
    double bytes = 0;
    for (int depth = 0; depth < LEVELS; depth++) {
        struct matrix_size size = generated_level_size(geometry, depth);
        double ghost_row_starts = 8 * size.rows;
        bytes += size.bytes + host_halo_bytes(size.ghosts, size.ghost_nonzeros) + ghost_row_starts;
    }
    return bytes;
}

static double predict_peak_bytes(const struct geometry *geometry)
{
    double bytes = HOST_BOOKKEEPING_BYTES + predict_matrix_bytes(geometry, RULES_STRICT);
    /* The V-cycle's three vectors, and on the finest level CG's four and validation's two. */
    for (int depth = 0; depth < LEVELS; depth++)
        bytes += 8 * (3 + (depth == 0 ? 4 + 2 : 0)) * generated_level_size(geometry, depth).rows;
    return bytes;
}

static struct matrix *adopt(struct device *device, struct sparse_matrix source)
{
    return memory_duplicate(&(struct matrix){.device = device, .source = source}, 1, sizeof(struct matrix));
}

static struct matrix *generate(struct device *device, const struct box *box, bool has_coarse_level)
{
    return adopt(device, generate_matrix(box, has_coarse_level, 1));
}

static struct matrix *import(struct device *device, const struct sparse_matrix *source)
{
    return adopt(device, sparse_matrix_copy(source));
}

static void destroy(struct matrix *a)
{
    sparse_matrix_free(&a->source);
    host_halo_free(&a->halo);
    memory_free(a->ghost.starts);
    memory_free(a);
}

static int64_t nonzeros(const struct matrix *a)
{
    return sparse_matrix_nonzeros(&a->source);
}

static int64_t *list_ghosts(struct matrix *a, int32_t *count)
{
    return host_halo_list_ghosts(&a->halo, &a->source.ghost, count);
}

static void connect_halo(struct matrix *a, const int32_t *slots, const int32_t *send_rows, int32_t send_count)
{
    const struct ghost_nonzeros *nonzeros = &a->source.ghost;
    host_halo_connect(&a->halo, nonzeros, slots, send_rows, send_count);
    a->ghost = (struct sparse_rows){ghost_nonzeros_row_starts(nonzeros, a->source.rows, 1),
                                    a->halo.nonzero_slots, nonzeros->values};
}

static void optimize(struct matrix *a, const struct matrix *coarse, enum row_order order, enum rules rules)
{
    (void)a, (void)coarse, (void)order, (void)rules;
}

/* A pass reads every nonzero, three row starts and two vectors. A sweep is two passes. */
static struct traffic traffic(const struct matrix *a)
{
    double pass_bytes = 12 * (double)nonzeros(a) + (3 * 8 + 2 * 8) * (double)a->source.rows;
    struct traffic traffic = vector_traffic(a->source.rows, false);
    traffic.spmv_bytes = pass_bytes;
    traffic.cycle_bytes = (a->source.coarse_rows > 0 ? 5 : 2) * pass_bytes;
    return traffic;
}

static void sweep_order(const struct matrix *a, int32_t *natural_rows)
{
    for (int32_t row = 0; row < a->source.rows; row++)
        natural_rows[row] = row;
}

static void read_diagonal(const struct matrix *a, double *host)
{
    memcpy(host, a->source.diagonal, a->source.rows * sizeof *host);
}

static void write_diagonal(struct matrix *a, const double *host)
{
    memcpy(a->source.diagonal, host, a->source.rows * sizeof *host);
}

static struct vector *create_vector(struct matrix *a)
{
    struct vector x = {a->device, a->source.rows, memory_allocate(a->source.rows, sizeof(double))};
    return memory_duplicate(&x, 1, sizeof x);
}

static void destroy_vector(struct vector *x)
{
    memory_free(x->values);
    memory_free(x);
}

static void generate_rhs(struct vector *b, const struct box *box)
{
    generate_right_hand_side(box, NULL, 1, b->values);
}

static void write_vector(struct vector *x, const double *host)
{
    memcpy(x->values, host, x->rows * sizeof *host);
}

static void read_vector(const struct vector *x, double *host)
{
    memcpy(host, x->values, x->rows * sizeof *host);
}

static void zero(struct vector *x)
{
    memset(x->values, 0, x->rows * sizeof *x->values);
}

static void copy(struct vector *to, const struct vector *from)
{
    write_vector(to, from->values);
}

static void waxpby(struct vector *w, const struct vector *x, struct ratio factor, const struct vector *y)
{
    double scale = host_ratio(w->device, factor);
    for (int32_t row = 0; row < w->rows; row++)
        w->values[row] = x->values[row] + scale * y->values[row];
}

static void dot(const struct vector *x, const struct vector *y, enum scalar result)
{
    double sum = 0;
    for (int32_t row = 0; row < x->rows; row++)
        sum += x->values[row] * y->values[row];
    x->device->scalars[result] = sum;
}

static void pack(struct matrix *a, const struct vector *x)
{
    for (int32_t i = 0; i < a->halo.send_count; i++)
        a->halo.send[i] = x->values[a->halo.send_rows[i]];
}

static struct halo_buffers halo_buffers(struct matrix *a)
{
    return (struct halo_buffers){a->halo.send, a->halo.ghost_values};
}

static double off_diagonal_product(const struct matrix *a, int32_t row, const double *x)
{
    return sparse_row_product(&a->source.lower, row, x) + sparse_row_product(&a->source.upper, row, x);
}

static void spmv_local(struct matrix *a, const struct vector *x, struct vector *y)
{
    for (int32_t row = 0; row < a->source.rows; row++)
        y->values[row] = a->source.diagonal[row] * x->values[row] + off_diagonal_product(a, row, x->values);
}

static void spmv_rest(struct matrix *a, struct vector *y)
{
    for (int32_t row = 0; row < a->source.rows; row++)
        y->values[row] += sparse_row_product(&a->ghost, row, a->halo.ghost_values);
}

static void relax(const struct matrix *a, int32_t row, const double *r, double *x)
{
    double others =
        off_diagonal_product(a, row, x) + sparse_row_product(&a->ghost, row, a->halo.ghost_values);
    x[row] = (r[row] - others) / a->source.diagonal[row];
}

static void symgs(struct matrix *a, const struct vector *r, struct vector *x)
{
    for (int32_t row = 0; row < a->source.rows; row++)
        relax(a, row, r->values, x->values);
    for (int32_t row = a->source.rows - 1; row >= 0; row--)
        relax(a, row, r->values, x->values);
}

static void restrict_difference(struct matrix *a, const struct vector *r, const struct vector *ax,
                                struct vector *coarse_r)
{
    const int32_t *points = a->source.coarse_points;
    for (int32_t row = 0; row < a->source.coarse_rows; row++)
        coarse_r->values[row] = r->values[points[row]] - ax->values[points[row]];
}

static void prolong(struct matrix *a, const struct vector *coarse_x, struct vector *x)
{
    for (int32_t row = 0; row < a->source.coarse_rows; row++)
        x->values[a->source.coarse_points[row]] += coarse_x->values[row];
}

static void undo_symgs(struct matrix *a, const struct vector *x, struct vector *y)
{
    const struct sparse_matrix *nonzeros = &a->source;
    for (int32_t row = 0; row < nonzeros->rows; row++)
        y->values[row] =
            x->values[row] + sparse_row_product(&nonzeros->upper, row, x->values) / nonzeros->diagonal[row];
    /* Going down, L finds the rows below unchanged. */
    for (int32_t row = nonzeros->rows - 1; row >= 0; row--)
        y->values[row] =
            nonzeros->diagonal[row] * y->values[row] + sparse_row_product(&nonzeros->lower, row, y->values);
}

const struct backend *reference_backend(void)
{
    static const struct backend table = {
        .name = "reference",
        .is_reference = true,
        .open = open_device,
        .close = host_close,
        .describe = host_describe,
        .wait = host_wait,
        .predict_peak_bytes = predict_peak_bytes,
        .predict_matrix_bytes = predict_matrix_bytes,
        .memory_use = host_memory_use,
        .time_reads = host_time_reads,
        .generate = generate,
        .import = import,
        .destroy = destroy,
        .nonzeros = nonzeros,
        .list_ghosts = list_ghosts,
        .connect = connect_halo,
        .optimize = optimize,
        .traffic = traffic,
        .sweep_order = sweep_order,
        .read_diagonal = read_diagonal,
        .write_diagonal = write_diagonal,
        .create_vector = create_vector,
        .destroy_vector = destroy_vector,
        .generate_rhs = generate_rhs,
        .write_vector = write_vector,
        .read_vector = read_vector,
        .zero = zero,
        .copy = copy,
        .waxpby = waxpby,
        .dot = dot,
        .read_scalar = host_read_scalar,
        .write_scalar = host_write_scalar,
        .pack = pack,
        .halo_buffers = halo_buffers,
        .unpack = host_unpack,
        .spmv_local = spmv_local,
        .spmv_rest = spmv_rest,
        .symgs = symgs,
        .restrict_difference = restrict_difference,
        .prolong = prolong,
        .undo_symgs = undo_symgs,
    };
    return &table;
}
