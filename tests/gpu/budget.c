#include "budget.h"

#include <pthread.h>

#define PAGES ((TIGHT_LIMIT - GRAPH_ROOM) / SMALLEST_PAGE)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct page {
    uint64_t number;
    int owners;
} pages[2 * PAGES];
static size_t page_count;
static size_t reserved_count;

static size_t most_pages_for(size_t bytes)
{
    return mp_round_up(bytes, SMALLEST_PAGE) / SMALLEST_PAGE + 1;
}

static void count_page(uint64_t number, int change)
{
    size_t i = 0;
    while (i < page_count && pages[i].number != number)
        i++;
    if (i == page_count)
        pages[page_count++] = (struct page){number, 0};
    pages[i].owners += change;
    if (pages[i].owners == 0)
        pages[i] = pages[--page_count];
}

static void count_block(const void *ptr, size_t bytes, int change, size_t unreserved_count)
{
    uint64_t start = (uintptr_t)ptr;
    pthread_mutex_lock(&lock);
    for (uint64_t page = start / SMALLEST_PAGE; ptr && page * SMALLEST_PAGE < start + bytes; page++)
        count_page(page, change);
    reserved_count -= unreserved_count;
    pthread_mutex_unlock(&lock);
}

bool budget_reserve(size_t bytes)
{
    pthread_mutex_lock(&lock);
    bool fits = page_count + reserved_count + most_pages_for(bytes) <= PAGES;
    reserved_count += fits ? most_pages_for(bytes) : 0;
    pthread_mutex_unlock(&lock);
    return fits;
}

void budget_settle(const void *ptr, size_t bytes)
{
    count_block(ptr, bytes, 1, most_pages_for(bytes));
}

void budget_add_owner(const void *ptr, size_t bytes)
{
    count_block(ptr, bytes, 1, 0);
}

void budget_drop_owner(const void *ptr, size_t bytes)
{
    count_block(ptr, bytes, -1, 0);
}
