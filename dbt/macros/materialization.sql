{# materialized='zipper': each run merges the model's query into a tracked table, in one transaction. #}
{% materialization zipper, adapter='postgres' %}
  {% set target_relation = this.incorporate(type='table') %}
  {# dbt then feeds the query no rows or only some, and a merge would take the others for deleted. #}
  {% set is_rehearsal = flags.EMPTY or invocation_args_dict.get('sample') %}

  {{ run_hooks(pre_hooks, inside_transaction=False) }}
  {% if target.autocommit %}{% do zipper.run('BEGIN') %}{% endif %}
  {{ run_hooks(pre_hooks, inside_transaction=True) }}

  {% set extension = zipper.extension_schema() %}
  {% do zipper.reclaim(target_relation) %}
  {% set source = zipper.stage(sql) %}
  {% set table = zipper.describe(target_relation) %}
  {% set plan = zipper.plan(source, table) %}

  {% if table.exists and should_full_refresh() %}
    {% do log(target_relation ~ ' keeps its history: --full-refresh does not apply to it', info=true) %}
  {% endif %}
  {% if table.exists and not table.is_tracked and (is_rehearsal or plan.is_dry_run) %}
    {% do zipper.report_skipped('the table is adopted by the first real run') %}
  {% else %}
    {% do zipper.prepare(target_relation, table, source, plan, extension) %}
    {% if is_rehearsal %}
      {% do zipper.report_skipped('nothing is merged under --empty or --sample') %}
    {% else %}
      {% do zipper.merge(target_relation, source, plan, extension) %}
    {% endif %}
    {# After the merge, as this locks the views' readers out until the commit. #}
    {% do zipper.refresh_views(target_relation, extension) %}
  {% endif %}
  {% do zipper.run('DROP VIEW ' ~ source.name) %}

  {% if not table.exists %}
    {% do create_indexes(target_relation) %}
  {% elif not plan.is_dry_run %}
    {% do zipper.add_missing_indexes(target_relation) %}
  {% endif %}
  {% do apply_grants(target_relation, config.get('grants'), should_revoke(table.exists, full_refresh_mode=False)) %}
  {% do persist_docs(target_relation, model) %}
  {{ run_hooks(post_hooks, inside_transaction=True) }}
  {% if target.autocommit %}{% do zipper.run('COMMIT') %}{% endif %}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=False) }}
  {{ return({'relations': [target_relation]}) }}
{% endmaterialization %}


{# A view, so that the merge reads the query's rows as they come and nothing is copied. #}
{% macro stage(query) %}
  {% set name = 'pg_temp.' ~ zipper.identifier(this.identifier[:40] ~ '__dbt_source') %}
  {% if config.get('sql_header') %}{% do zipper.run(config.get('sql_header')) %}{% endif %}
  {% if config.get('contract').enforced %}{% do get_assert_columns_equivalent(query) %}{% endif %}
  {% do zipper.run('CREATE TEMPORARY VIEW ' ~ name ~ ' AS (\n' ~ query ~ '\n)') %}
  {% set columns = zipper.columns_of(name) %}
  {% set key, computed_keys = zipper.key_columns(columns) %}
  {% set selected = [] %}
  {% for column, expression in dict(computed_keys, **zipper.computed_date(columns)).items() %}
    {% do selected.append(expression ~ ' AS ' ~ column) %}
  {% endfor %}
  {% if selected %}
    {% do zipper.run('CREATE OR REPLACE TEMPORARY VIEW ' ~ name ~ ' AS SELECT *, ' ~ selected | join(', ')
                     ~ ' FROM (\n' ~ query ~ '\n) query') %}
  {% endif %}
  {{ return({'name': name, 'columns': zipper.columns_of(name) if selected else columns, 'key': key, 'computed_keys': computed_keys}) }}
{% endmacro %}


{% macro merge(relation, source, plan, extension) %}
  {% set call = zipper.function_call(extension, 'zipper_merge', [relation, source.name], plan.merge) %}
  {% do write('SELECT * FROM ' ~ call) %}
  {% set earlier_day = zipper.earlier_loaded_day(relation, plan, extension) %}
  {% set load_id, rows, inserted, updated, deleted, unchanged = zipper.query('SELECT * FROM ' ~ call)[0] %}
  {% if earlier_day and inserted + updated + deleted > 0 %}
    {% do zipper.refuse_earlier_day(relation, earlier_day, inserted + updated + deleted) %}
  {% endif %}
  {% set message = '%d inserted, %d updated, %d deleted, %d unchanged' % (inserted, updated, deleted, unchanged) %}
  {% if plan.is_dry_run %}
    {% set message = 'dry run: ' ~ message %}
  {% elif 'max_rejected' in plan.merge %}
    {% set rejects = zipper.function_call(extension, 'zipper_rejects', [relation]) %}
    {% set count = zipper.query('SELECT count(*) FROM ' ~ rejects ~ ' WHERE load_id = ' ~ load_id)[0][0] %}
    {% set message = message ~ ', %d rejected' % count %}
  {% endif %}
  {% do store_raw_result('main', message, 'MERGE', 0 if plan.is_dry_run else inserted + updated + deleted) %}
{% endmacro %}


{% macro report_skipped(reason) %}
  {% do store_raw_result('main', 'skipped: ' ~ reason, 'SKIP', 0) %}
{% endmacro %}
