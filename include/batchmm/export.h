#ifndef BATCHMM_EXPORT_H
#define BATCHMM_EXPORT_H

/* The library is built with hidden visibility; this marks its public symbols. */
#define BATCHMM_API __attribute__((visibility("default")))

#endif
