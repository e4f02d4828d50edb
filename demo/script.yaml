# The team that `wavedeck demo` plays. src/cli/demo/script.rs describes the steps.
# Each agent goes through its own list, and all of them run at once.

team: shop

waves:
  - name: Foundation
    tasks:
      - { id: 1, owner: ui, subject: Page skeleton, about: "Header, footer and routing for the shop." }
      - { id: 2, owner: db, subject: Orders schema, about: "Tables for carts, orders and their lines." }
      - { id: 3, owner: api, subject: Cart endpoint, about: "Read and change a cart over HTTP. **Plan first.**\n\nAcceptance criteria:\n- The total is in whole cents\n- An empty cart costs nothing" }
      - { id: 4, owner: qa, subject: Test harness, about: "A database for each test, and a client for the API." }
      - { id: 5, after: [2, 3, 4], subject: "GATE-1: Schema", about: "The endpoint and the tables agree." }
  - name: Features
    tasks:
      - { id: 6, owner: api, after: [5], subject: Discount codes, about: "A percentage off, until a date." }
      - { id: 7, owner: ui, after: [1, 5], subject: Cart page, about: "Lines, quantities and the total. **Plan first.**" }
      - { id: 8, owner: db, after: [5], subject: Orders migration, about: "Move last year's orders to the new tables." }
      - { id: 9, owner: qa, after: [6], subject: Contract tests, about: "Every endpoint, against its description." }
      - { id: 10, after: [7, 8, 9], subject: "GATE-2: Tests", about: "The whole suite passes." }
  - name: Launch
    tasks:
      - { id: 11, owner: ui, after: [10], subject: Price cache, about: "The cart page asks for prices too often." }
      - { id: 12, owner: api, after: [10], subject: Checkout summary, about: "Lines, discount, tax and total." }
      - { id: 13, owner: qa, after: [11, 12], subject: End-to-end tests, about: "From an empty cart to a paid order." }
      - { id: 14, owner: team-lead, after: [13], subject: Release notes, about: "What changed, for the shop's owners." }

agents:
  team-lead:
    - use: [read, docs/checkout.md, 0.1]
    - say: [db, "Take #2. Keep prices in whole cents."]
    - say: [api, "Take #3, and show a plan before you write any code."]
    - say: [qa, "Take #4, so that the others have something to test with."]
    - start: 5
    - use: [run, make check-schema, 3]
    - finish: 5
    - say: [ui, "GATE-1 has passed. Plan #7 next."]
    - start: 10
    - use: [read, reports/tests.txt, 3]
    - finish: 10
    - say: [db, "Your tasks are done, thank you. I am shutting you down."]
    - dismiss: db
    - start: 14
    - use: [write, CHANGELOG.md, 4]
    - finish: 14
    - say: [wavedeck, "All three waves are done. Press S to shut the team down, then q to leave."]

  api:
    - start: 3
    - use: [read, src/routes.ts, 0.8]
    - plan: |
        # Cart endpoint

        One cart for each session, kept in the tables from **#2**.

        ## Steps

        1. Add `src/cart.ts` with the three routes below.
        2. Work out the total on the server, in whole cents.
        3. Refuse a quantity below 1 or above the stock.

        | Route | Does |
        |---|---|
        | `GET /cart` | Lines and total |
        | `PUT /cart/:sku` | Sets a quantity |
        | `DELETE /cart/:sku` | Removes a line |

        ## Not included

        - Discounts, which are #6.
    - say: [team-lead, "The plan is approved. Building the endpoint."]
    - use: [write, src/cart.ts, 5]
    - say: [db, "Is a cart line unique by cart and SKU?"]
    - use: [run, npm run build, 4]
    - cue: asked
    - finish: 3
    - start: 6
    - use: [write, src/discounts.ts, 5]
    - use: [edit, src/cart.ts, 4]
    - finish: 6
    - await: red
    - use: [read, reports/tests.txt, 3]
    - use: [edit, src/discounts.ts, 5]
    - say: [qa, "Fixed: I compared the expiry date in local time. Please run them again."]
    - cue: fixed
    - start: 12
    - use: [write, src/summary.ts, 12]
    - ask:
        arguments:
          - Change the shape of GET /cart?
          - --body
          - The summary needs tax on each line. Adding it **breaks the mobile app**, which refuses unknown fields.
          - --option
          - Add /v2/cart — nothing breaks, but there are two routes to keep.
          - --option
          - Change /cart — one route, and the app must be updated first.
        then:
          option 1:
            - say: [team-lead, "Adding /v2/cart, and leaving the old route alone. {note}"]
          option 2:
            - say: [team-lead, "Changing /cart. The release notes must warn the app's authors. {note}"]
          otherwise:
            - say: [team-lead, "Leaving /cart as it is for now. {note}"]
    - use: [run, npm run build, 5]
    - finish: 12

  ui:
    - start: 1
    - use: [write, web/layout.tsx, 0.3]
    - finish: 1
    - say: [team-lead, "The skeleton is in. #7 has to wait for GATE-1."]
    - start: 7
    - use: [read, src/cart.ts, 3]
    - plan: |
        # Cart page

        1. `web/cart.tsx` lists the lines, each with a quantity field.
        2. The total comes from `GET /api/cart`, and is never worked out in the browser.
        3. An empty cart links back to the shop.

        ## Tests

        A component test for each of the empty, full and failed states.
    - use: [write, web/cart.tsx, 6]
    - say: [api, "Does the total include tax?"]
    - use: [write, web/cart.test.tsx, 6]
    - finish: 7
    - start: 11
    - use: [write, web/prices.ts, 4]
    - say: [team-lead, "qa and I cannot agree on where prices are cached. I have raised DSP-001."]
    - dispute:
        entry: |
          ### DSP-001: Cache prices in the browser or on the server

          | Field | Value |
          |-------|-------|
          | **Priority** | `high` |
          | **Trigger** | `approach-conflict` |
          | **Implementing Agent** | ui |
          | **Reviewing Agent(s)** | qa |
          | **Status** | `pending` |

          #### Agent's Position

          The browser cache is written and tested. It cuts requests by nine tenths, and the page feels instant.

          #### Reviewer's Position

          A price can be five minutes old, so the cart and the checkout may disagree about the total.

          #### Resolution Options

          1. **Keep it in the browser** — Rationale: it is done. Risk: stale prices.
          2. **Move it to the server** — Rationale: one source of prices. Risk: more work.
        then:
          option 1:
            - retitle: [11, Browser price cache]
            - say: [qa, "The cache stays in the browser. I will clear it at checkout. {note}"]
            - use: [edit, web/prices.ts, 4]
          option 2:
            - retitle: [11, Server price cache]
            - say: [qa, "You were right: I am moving the cache to the server. {note}"]
            - use: [write, src/prices.ts, 6]
            - use: [run, git rm web/prices.ts, 2]
          the answer:
            - retitle: [11, "Price cache, as told"]
            - say: [qa, "Neither of us won. The answer is: {note}"]
            - use: [edit, web/prices.ts, 5]
          deferred:
            - retitle: [11, Launch without a cache]
            - say: [qa, "The dispute is deferred, so we launch with no cache."]
            - use: [run, git rm web/prices.ts, 2]
    - finish: 11

  db:
    - start: 2
    - use: [write, db/schema.sql, 5]
    - use: [run, make migrate, 4]
    - finish: 2
    - say: [api, "The tables are ready: carts, cart_lines, orders, order_lines."]
    - await: asked
    - say: [api, "Yes, that pair is the primary key."]
    - start: 8
    - use: [write, db/002_orders.sql, 6]
    - permission:
        command: psql shop --single-transaction -f db/002_orders.sql
        then:
          allow:
            - use: [run, make check-totals, 5]
            - say: [team-lead, "Migrated 18,204 orders. The totals match to the cent."]
          deny:
            - use: [write, docs/migrating.md, 4]
            - say: [team-lead, "I may not run the migration, so I wrote down how to. {note}"]
    - finish: 8

  qa:
    - start: 4
    - use: [write, test/harness.ts, 6]
    - use: [run, npm run lint, 5]
    - check: [lint, true, No warnings.]
    - finish: 4
    - start: 9
    - use: [write, test/contract.test.ts, 4]
    - use: [run, npm test, 3]
    - check: [tests, false, "An expired code is still accepted."]
    - say: [api, "1 of 42 fails: a code that expired yesterday is accepted."]
    - cue: red
    - await: fixed
    - use: [run, npm test, 4]
    - check: [tests, true, All 42 pass.]
    - finish: 9
    - start: 13
    - use: [write, test/checkout.e2e.ts, 5]
    - use: [run, npm run e2e, 5]
    - finish: 13
