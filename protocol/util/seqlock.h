/*
 * Lock-free values with one writer, and readers in other threads or processes. A reader never
 * delays the writer. Values are copied as 64-bit words, so they must be sized and aligned for that.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias)) shared_word;

/* The words are ordered, so a sequence number that is read afterwards covers all of them. */
static inline void store_words(void *shared, const void *value, size_t size)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < size / sizeof(shared_word); i++)
		__atomic_store_n((shared_word *)shared + i, ((const shared_word *)value)[i],
		                 __ATOMIC_RELEASE);
}

static inline void load_words(void *value, const void *shared, size_t size)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < size / sizeof(shared_word); i++)
		((shared_word *)value)[i] =
			__atomic_load_n((const shared_word *)shared + i, __ATOMIC_ACQUIRE);
}

/*
 * Members of a struct: `value`, in `capacity` bytes of storage. The rest stays zero, so the type
 * can gain members at its end without moving anything that follows.
 */
#define RESERVED_STORAGE(type, capacity)                                                           \
	_Static_assert(sizeof(type) <= (capacity), #type " exceeds its capacity");                 \
	union {                                                                                    \
		type value;                                                                        \
		_Alignas(shared_word) shared_word words[(capacity) / sizeof(shared_word)];         \
	}

/* The size of *pointer. Compiles only if that has the type of slot.value and is whole words. */
#define GET_CHECKED_SIZE(slot, pointer)                                                            \
	(sizeof(struct {                                                                           \
		_Static_assert(__builtin_types_compatible_p(__typeof__((slot).value),              \
		                                            __typeof__(*(pointer))),               \
		               "the value has the wrong type");                                    \
		_Static_assert(sizeof(*(pointer)) % sizeof(shared_word) == 0,                      \
		               "the size of the value is not a multiple of 8");                    \
		char bytes[sizeof(*(pointer))];                                                    \
	}))

/*
 * A value with two copies, as the kernel's seqcount_latch_t. The writer fills the inactive copy,
 * so readers succeed even while the writer is preempted, or after it was killed. Write number n
 * goes to copies[n % 2]; `sequence` is 2n - 1 during that write and 2n after it.
 */
#define SEQCOUNT_LATCH(type, capacity)                                                             \
	struct {                                                                                   \
		_Atomic uint64_t sequence;                                                         \
		struct {                                                                           \
			RESERVED_STORAGE(type, capacity);                                          \
		} copies[2];                                                                       \
	}

#define seqcount_latch_write(latch, source)                                                        \
	seqcount_latch_write_bytes(&(latch)->sequence, (latch)->copies,                            \
	                           sizeof((latch)->copies[0]), (source),                           \
	                           GET_CHECKED_SIZE((latch)->copies[0], source))

/* Returns false if two writes began during each of SEQCOUNT_LATCH_MAX_ATTEMPTS reads. */
#define seqcount_latch_read(latch, destination)                                                    \
	seqcount_latch_read_bytes(&(latch)->sequence, (latch)->copies, sizeof((latch)->copies[0]), \
	                          (destination),                                                   \
	                          GET_CHECKED_SIZE((latch)->copies[0], destination))

/* Bounds the time that an untrusted writer can cost a reader. */
#define SEQCOUNT_LATCH_MAX_ATTEMPTS 8

static inline void seqcount_latch_write_bytes(_Atomic uint64_t *sequence, void *copies,
                                              size_t stride, const void *value, size_t size)
{
	uint64_t number = atomic_load_explicit(sequence, memory_order_relaxed) / 2 + 1;

	/* The first write leaves the sequence 0 until it is complete, so nonzero means "has a
	 * value". */
	if (number > 1)
		atomic_store_explicit(sequence, 2 * number - 1, memory_order_release);
	store_words((char *)copies + number % 2 * stride, value, size);
	atomic_store_explicit(sequence, 2 * number, memory_order_release);
}

static inline __attribute__((always_inline)) bool
seqcount_latch_read_bytes(const _Atomic uint64_t *sequence, const void *copies, size_t stride,
                          void *value, size_t size)
{
	for (int attempt = 0; attempt < SEQCOUNT_LATCH_MAX_ATTEMPTS; attempt++) {
		uint64_t number = atomic_load_explicit(sequence, memory_order_acquire) / 2;

		load_words(value, (const char *)copies + number % 2 * stride, size);
		/* The copy is intact until write number + 2 begins. */
		if (atomic_load_explicit(sequence, memory_order_acquire) - 2 * number <= 2)
			return true;
	}
	return false;
}

/* Members of a struct: a value with one copy, for the slots of a ring. */
#define SEQLOCK(type, capacity)                                                                    \
	_Atomic uint64_t sequence; /* 0 while the slot is empty or being written */                \
	RESERVED_STORAGE(type, capacity)

/* new_sequence must be nonzero, and differ from that of every earlier write to the slot. */
#define seqlock_write(slot, new_sequence, source)                                                  \
	seqlock_write_bytes(&(slot)->sequence, (new_sequence), (slot)->words, (source),            \
	                    GET_CHECKED_SIZE(*(slot), source))

/* Returns the sequence of the value that was copied, or 0 if the copy is invalid. */
#define seqlock_read(slot, destination)                                                            \
	seqlock_read_bytes(&(slot)->sequence, (slot)->words, (destination),                        \
	                   GET_CHECKED_SIZE(*(slot), destination))

static inline void seqlock_write_bytes(_Atomic uint64_t *sequence, uint64_t new_sequence,
                                       void *shared, const void *value, size_t size)
{
	atomic_store_explicit(sequence, 0, memory_order_release);
	store_words(shared, value, size);
	atomic_store_explicit(sequence, new_sequence, memory_order_release);
}

static inline uint64_t seqlock_read_bytes(const _Atomic uint64_t *sequence, const void *shared,
                                          void *value, size_t size)
{
	uint64_t before = atomic_load_explicit(sequence, memory_order_acquire);

	load_words(value, shared, size);
	return atomic_load_explicit(sequence, memory_order_acquire) == before ? before : 0;
}
